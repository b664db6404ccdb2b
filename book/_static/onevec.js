// For small screens: a wide table says that it scrolls, and a figure opens large.

const PINNED_SHARE = 0.6; // of the screen, at most

// Pins the fewest first columns that tell the rows apart, and returns their width.
function pinNames(box) {
  const rows = [...box.querySelectorAll("tr")].map((row) => [...row.cells]);
  const names = (count) => rows.map((row) => row.slice(0, count).map((c) => c.textContent).join());
  const count = [1, 2, 3].find((n) => new Set(names(n)).size === rows.length) ?? 0;
  const lefts = [0];
  for (const cell of rows[0].slice(0, count)) {
    lefts.push(lefts.at(-1) + cell.getBoundingClientRect().width);
  }
  if (lefts.at(-1) > PINNED_SHARE * box.clientWidth) return 0;
  for (const row of rows) {
    row.slice(0, count).forEach((cell, column) => {
      cell.classList.add("row-name");
      cell.style.left = `${lefts[column]}px`;
    });
  }
  return lefts.at(-1);
}

function markScrollingTables() {
  const observer = new ResizeObserver((entries) => {
    for (const { target: box } of entries) {
      box.classList.remove("pinned");
      const scrolls = box.scrollWidth > box.clientWidth + 1;
      const pinnedWidth = scrolls ? pinNames(box) : 0;
      box.classList.toggle("scrolls", scrolls);
      box.classList.toggle("pinned", pinnedWidth > 0);
      box.style.scrollPaddingLeft = `${pinnedWidth}px`;
      box.tabIndex = scrolls ? 0 : -1;
    }
  });
  const boxes = ".bd-article :is(.result-table, .pst-scrollable-table-container)";
  for (const box of document.querySelectorAll(boxes)) observer.observe(box);
}

function enlargeFigures() {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.className = "enlarged";
  dialog.innerHTML = '<button type="button">Close</button><img alt="">';
  dialog.onclick = () => dialog.close();
  for (const image of document.querySelectorAll(".bd-article img")) {
    const open = (event) => {
      event.preventDefault();
      Object.assign(dialog.querySelector("img"), { src: image.src, alt: image.alt });
      dialog.showModal();
    };
    image.tabIndex = 0;
    image.onclick = open;
    image.onkeydown = (event) => event.key === "Enter" && open(event);
  }
}

document.addEventListener("DOMContentLoaded", () => {
  markScrollingTables();
  enlargeFigures();
  // Otherwise a browser may show the notebook's JSON in a tab.
  for (const link of document.querySelectorAll(".btn-download-source-button")) link.download = "";
});
