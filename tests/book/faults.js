// What is cut off or hard to read on the open page, under this theme.
async (theme) => {
  Object.assign(document.documentElement.dataset, { theme, mode: theme });
  for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
  for (const animation of document.getAnimations()) animation.cancel();

  const article = document.querySelector(".bd-article");
  const shown = (selector) => [...article.querySelectorAll(selector)].filter((e) => e.checkVisibility());
  const words = (element) => element.textContent.trim().replace(/\s+/g, " ").slice(0, 40);
  const edge = article.getBoundingClientRect().right + 1;
  const overflows = (element) => element.scrollWidth > element.clientWidth + 2;
  const faults = [];

  if (overflows(document.documentElement)) faults.push("the page scrolls sideways");

  for (const table of shown("table")) {
    const box = table.closest(".scrolls");
    if (!box) {
      const cut = table.getBoundingClientRect().right > edge || overflows(table);
      if (cut) faults.push(`a table is cut off with no sign: ${words(table)}`);
      continue;
    }
    const rows = [...table.querySelectorAll("tbody tr")].map((row) => [...row.cells]);
    const lefts = () => rows[0].map((cell) => cell.getBoundingClientRect().left);
    box.scrollLeft = 0;
    const before = lefts();
    box.scrollLeft = box.scrollWidth;
    const after = lefts();
    const staying = rows[0].filter((_, column) => Math.abs(after[column] - before[column]) < 3);
    const names = (count) => rows.map((row) => row.slice(0, count).map((c) => c.textContent).join());
    const tellApart = (count) => new Set(names(count)).size === rows.length;
    const kept = box.scrollLeft < 3 || (staying.length ? tellApart(staying.length) : !tellApart(1));
    const covered = staying.reduce((sum, cell) => sum + cell.offsetWidth, 0);
    const room = box.scrollLeft < 3 || box.clientWidth - covered > 100;
    const hinted = getComputedStyle(box, "::before").content.includes("Scroll");
    if (!(box.scrollLeft && kept && room && hinted)) faults.push(`a table scrolls badly: ${words(table)}`);
  }

  for (const math of shown(".math")) {
    const drawn = math.querySelector("mjx-math, svg");
    if (!drawn || math.querySelector("mjx-merror")) faults.push(`not typeset: ${words(math)}`);
    else if (math.closest("table")) continue;
    else if (drawn.getBoundingClientRect().right > edge) faults.push(`equation cut off: ${words(math)}`);
  }

  // WCAG's contrast ratio. The canvas mixes the layers of background, whatever their notation.
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (canvas.fillStyle of ["#fff", ...layers]) canvas.fillRect(0, 0, 1, 1);
    const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => linear(c / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const behind = (e) => (e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : []);
  const texts = ".sd-badge, .cell_output p, figcaption p, th, tr:nth-child(-n + 2) > td, label, li";
  for (const element of shown(texts)) {
    const layers = behind(element);
    const pair = [luminance(layers), luminance([...layers, getComputedStyle(element).color])];
    const ratio = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    if (ratio < 4.5) faults.push(`contrast ${ratio.toFixed(1)}: ${words(element)}`);
  }
  return faults;
}
