// Says which version was approved, from the proposal's versions.js, so that an approval rebuilds no book.
// It asks nothing of site.js or layout.html, of which a team may keep older copies.
(() => {
  "use strict";
  const approvals = () => window.playbookApprovals ?? [];

  function linkTo(version, page) {
    const entry = window.playbookVersions.find((one) => one.version === version);
    if (!entry) return "That version is not on this site.";
    const link = document.createElement("a");
    const chapter = entry.pages.includes(page) ? page : "index";
    link.href = `${document.documentElement.dataset.content_root}../v${version}/${chapter}.html`;
    link.textContent = `Read v${version}`;
    return link;
  }

  addEventListener("DOMContentLoaded", () => {
    const nav = document.querySelector(".pb-versions");
    const signed = approvals().at(-1);
    if (!nav || !signed) return;
    const current = Number(nav.dataset.version);
    const banner = Object.assign(document.createElement("p"), { id: "pb-approval", className: "pb-approval" });
    banner.setAttribute("role", "status");
    if (signed.version === current) {
      const badge = Object.assign(document.createElement("span"), { className: "pb-badge pb-signed" });
      badge.textContent = "Signed";
      banner.classList.add("pb-good");
      banner.append(badge, ` This version was approved ${signed.when}. The signed plan: ${signed.plan}.`);
    } else {
      const replaced = approvals().findLast((one) => one.version === current);
      const own = replaced ? `was approved ${replaced.when}, and that approval is replaced` : "is not the approved one";
      banner.classList.add("pb-neutral");
      banner.append(`This version ${own}: v${signed.version} was approved ${signed.when}. `);
      banner.append(linkTo(signed.version, nav.dataset.page));
    }
    document.querySelector(".pb-superseded, .bd-article")?.before(banner);
  });

  // By now the switcher is filled.
  addEventListener("load", () => {
    for (const option of document.querySelectorAll(".pb-versions option")) {
      const version = Number(/^v(\d+)/.exec(option.text)?.[1]);
      const own = approvals().findLast((one) => one.version === version);
      if (!own) continue;
      const latest = version === window.playbookVersions.at(-1).version ? " (latest)" : "";
      const state = own === approvals().at(-1) ? `✓ signed ${own.on}` : `signed ${own.on}, replaced`;
      option.text = `v${version} · ${state}${latest}`;
    }
  });
})();
