// Gives each table a button that saves it as CSV, and each block of lines to paste a button that copies them.
// Both take only what the page already shows.
(() => {
  "use strict";

  const SHOWN_FOR_MS = 2500;

  function button(text, label, action) {
    const made = Object.assign(document.createElement("button"), { type: "button", className: "pb-action-button" });
    made.append(text);
    if (label) made.setAttribute("aria-label", label);
    made.addEventListener("click", () => action(made));
    return made;
  }

  // Its lines are parted by semicolons. `innerText` would be empty inside a closed fold.
  function textOf(cell) {
    const copy = cell.cloneNode(true);
    for (const line of copy.querySelectorAll("small, li, p, br")) line.before("\0");
    const lines = copy.textContent.split("\0").map((line) => line.replace(/\s+/g, " ").trim());
    return lines.filter(Boolean).join("; ");
  }

  // As in csv_text.py: text that a spreadsheet would run as a formula gets a leading apostrophe.
  const field = (text) => `"${(/^[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;

  function save(table, caption) {
    const rows = [...table.rows].map((row) => [...row.cells].map(textOf).map(field).join(","));
    const folder = new URL(document.documentElement.dataset.content_root, location.href).pathname.split("/");
    const name = [...folder.slice(-3, -1).map(decodeURIComponent), caption].join("-").toLowerCase();
    // Without the byte-order mark, Excel reads UTF-8 as the machine's own code page.
    const href = URL.createObjectURL(new Blob(["\ufeff", rows.join("\r\n"), "\r\n"], { type: "text/csv" }));
    const download = `${name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 120).replace(/-$/, "")}.csv`;
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), SHOWN_FOR_MS);
  }

  async function copy(block, control) {
    let isCopied = true;
    try {
      await navigator.clipboard.writeText(block.textContent);
    } catch {
      // A site on plain HTTP has no clipboard API.
      getSelection().selectAllChildren(block);
      isCopied = document.execCommand("copy");
    }
    control.textContent = isCopied ? "Copied" : "Selected: now copy it";
    setTimeout(() => (control.textContent = "Copy"), SHOWN_FOR_MS);
  }

  addEventListener("DOMContentLoaded", () => {
    for (const caption of document.querySelectorAll(".pb-table caption")) {
      const title = textOf(caption);
      caption.append(button("CSV", `Save as CSV: ${title}`, () => save(caption.parentElement, title)));
    }
    for (const block of document.querySelectorAll(".pb-copy")) {
      const control = button("Copy", null, (pressed) => copy(block, pressed));
      control.setAttribute("aria-live", "polite");
      const both = Object.assign(document.createElement("div"), { className: "pb-copyable" });
      block.replaceWith(both);
      both.append(block, control);
    }
  });
})();
