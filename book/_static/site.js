// The version switcher and the banner, both from the proposal's versions.js, so that old pages are never rebuilt.
(() => {
  "use strict";
  const html = document.documentElement;

  // The pages outside the books follow the mode that was chosen inside them.
  function followMode() {
    const mode = localStorage.getItem("mode") || "auto";
    const dark = mode === "auto" ? matchMedia("(prefers-color-scheme: dark)").matches : mode === "dark";
    html.dataset.theme = dark ? "dark" : "light";
  }

  function address(entry, page) {
    return `${html.dataset.content_root}../v${entry.version}/${entry.pages.includes(page) ? page : "index"}.html`;
  }

  function fillSwitcher(select, versions, current, page) {
    for (const entry of [...versions].reverse()) {
      const label = `v${entry.version} · ${entry.date}${entry === versions.at(-1) ? " (latest)" : ""}`;
      const chosen = entry.version === current;
      select.add(new Option(label, address(entry, page), chosen, chosen));
    }
    select.addEventListener("change", () => location.assign(select.value));
    addEventListener("pageshow", () => [...select.options].forEach((o) => (o.selected = o.defaultSelected)));
    select.hidden = false;
  }

  function showBanner(banner, later, current, page) {
    const latest = later.at(-1);
    const link = document.createElement("a");
    link.href = address(latest, page);
    link.textContent = `Read v${latest.version}, of ${latest.date}`;
    const changed = later.some((entry) => entry.decisionChanged) ? ", and the decision has changed since" : "";
    const isSigned = window.playbookApprovals?.at(-1)?.version === current;
    banner.append(`${isSigned ? "There is a later analysis" : "This version is superseded"}${changed}. `, link);
    banner.hidden = false;
  }

  if (html.classList.contains("pb-site")) followMode();

  addEventListener("DOMContentLoaded", () => {
    const nav = document.querySelector(".pb-versions");
    const versions = window.playbookVersions;
    if (!nav || !versions) return;
    const current = Number(nav.dataset.version);
    fillSwitcher(nav.querySelector("select"), versions, current, nav.dataset.page);
    const later = versions.filter((entry) => entry.version > current);
    if (later.length) showBanner(document.getElementById("pb-superseded"), later, current, nav.dataset.page);
  });
})();
