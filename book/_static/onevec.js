// For small screens: a wide table says that it scrolls, and a figure opens large.

function markScrollingTables() {
  const observer = new ResizeObserver((entries) => {
    for (const { target: box } of entries) {
      box.classList.remove("pinned");
      const scrolls = box.scrollWidth > box.clientWidth + 1;
      const firsts = [...box.querySelectorAll("tbody tr > :first-child")];
      const named = new Set(firsts.map((cell) => cell.textContent)).size === firsts.length;
      box.classList.toggle("scrolls", scrolls);
      box.classList.toggle("pinned", scrolls && named);
      box.style.scrollPaddingLeft = `${scrolls && named ? firsts[0]?.offsetWidth : 0}px`;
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
});
