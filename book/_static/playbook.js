// Draws each chart from the local Vega bundle, and opens whatever is folded around a link's target.
(() => {
  "use strict";

  async function draw(figure, width) {
    const live = figure.querySelector(".pb-live");
    const spec = JSON.parse(figure.querySelector("script").textContent);
    const options = { actions: false, renderer: "svg", defaultStyle: false, tooltip: { theme: "playbook" } };
    figure.embedded?.finalize();
    figure.embedded = await vegaEmbed(live, { ...spec, width }, options);
    live.setAttribute("role", "img");
    live.setAttribute("aria-label", figure.querySelector(".pb-static").alt);
    live.querySelector("svg").setAttribute("aria-hidden", "true");
    live.hidden = false;
    figure.classList.add("pb-drawn");
  }

  function drawCharts() {
    if (typeof vegaEmbed === "undefined") return;
    const observer = new ResizeObserver((entries) => {
      for (const { target: figure, contentRect } of entries) {
        const width = Math.floor(contentRect.width);
        if (width === 0 || width === figure.drawnWidth) continue;
        figure.drawnWidth = width;
        figure.drawing = Promise.resolve(figure.drawing).then(() => draw(figure, width));
      }
    });
    document.querySelectorAll(".pb-figure").forEach((figure) => observer.observe(figure));
  }

  function reveal(hash) {
    const target = document.getElementById(hash.slice(1));
    if (!target) return;
    for (let node = target; node; node = node.parentElement) {
      if (node.tagName === "DETAILS") node.open = true;
    }
    target.scrollIntoView();
  }

  // A link to where the address already points fires no `hashchange`.
  function revealAgain(event) {
    if (event.target.closest("a[href]")?.href === location.href) reveal(location.hash);
  }

  function unfoldForPrint() {
    const closed = document.querySelectorAll(".pb-folded:not([open])");
    closed.forEach((fold) => (fold.open = true));
    addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
  }

  addEventListener("DOMContentLoaded", () => {
    drawCharts();
    reveal(location.hash);
  });
  addEventListener("hashchange", () => reveal(location.hash));
  addEventListener("click", revealAgain);
  addEventListener("beforeprint", unfoldForPrint);
})();
