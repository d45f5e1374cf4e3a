// Sorts and filters every table, and keeps its leading columns in view when it scrolls sideways.

// The style sheet shows this many rows until a table has the class "all".
const FIRST_ROWS = 100;
const FEWEST_TO_FILTER = 6;
const UNITS = {
  ns: 1e-9, "µs": 1e-6, us: 1e-6, ms: 1e-3, min: 60, h: 3600,
  KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40,
  k: 1e3, M: 1e6, G: 1e9, Kbit: 1e3, Mbit: 1e6, Gbit: 1e9,
};
const collator = new Intl.Collator("en", { numeric: true });
const count = (number) => number.toLocaleString("en");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// The figure that a cell starts with, in base units. NaN if it starts with words.
function figure(text) {
  const [, digits, unit] = text.match(/^[!~\s]*([-+]?[\d,.]+(?:e-?\d+)?) ?([A-Za-zµ]*)/) ?? [];
  return Number(digits?.replaceAll(",", "")) * (Object.hasOwn(UNITS, unit) ? UNITS[unit] : 1);
}

// Figures come before words and dashes, whichever way the column is sorted.
function sorted(rows, column, direction) {
  const keyed = rows.map((row) => {
    const text = row.cells[column]?.textContent.trim() ?? "";
    return { row, text, value: figure(text) };
  });
  keyed.sort((a, b) =>
    isNaN(a.value) - isNaN(b.value) ||
    direction * (a.value - b.value || collator.compare(a.text, b.text)));
  return keyed.map((it) => it.row);
}

function addControls(grid) {
  const body = grid.querySelector("tbody");
  const headings = [...grid.querySelectorAll("th")];
  let rows = [...body.rows];
  if (rows.length < 2) return;

  const filter = make("input", { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  const status = make("span", { role: "status" });
  const cut = make("span", { className: "cut", textContent: `The first ${FIRST_ROWS} are shown. ` });
  cut.append(make("button", { textContent: "Show all", onclick: () => { grid.classList.add("all"); filter.focus(); } }));
  const describe = (shown) => {
    status.textContent = shown < rows.length
      ? `${count(shown)} of ${count(rows.length)} rows match "${filter.value}".`
      : `${count(rows.length)} rows.`;
    cut.hidden = shown <= FIRST_ROWS;
  };
  const show = () => {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const has = (row, word) => [...row.cells].some((cell) => cell.textContent.toLowerCase().includes(word));
    const matching = rows.filter((row) => words.every((word) => has(row, word)));
    body.replaceChildren();
    const fragment = new DocumentFragment();
    matching.forEach((row) => fragment.append(row));
    body.append(fragment);
    describe(matching.length);
  };
  filter.oninput = show;
  if (rows.length >= FEWEST_TO_FILTER) {
    grid.prepend(make("p", { className: "controls" }));
    grid.firstChild.append(filter, status, cut);
    describe(rows.length);
  }

  headings.forEach((heading, column) => {
    const button = make("button", { title: "Sort by this column" });
    button.append(...heading.childNodes);
    heading.append(button);
    heading.onclick = () => {
      const ascending = heading.ariaSort !== "ascending";
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = ascending ? "ascending" : "descending";
      rows = sorted(rows, column, ascending ? 1 : -1);
      show();
    };
  });
}

// Pins the leading columns of words, as far as they leave most of the room to the figures.
function pinColumns(grid, style) {
  const pane = grid.querySelector(".pane");
  const scrolls = pane.firstChild.offsetWidth > pane.clientWidth + 1;
  grid.classList.toggle("scrolls", scrolls);
  grid.classList.toggle("fits", !scrolls);
  pane.tabIndex = scrolls ? 0 : -1;
  let [left, rules] = [0, ""];
  for (const heading of scrolls ? grid.querySelectorAll("th") : []) {
    const width = heading.getBoundingClientRect().width;
    if (!heading.matches(".w") || left + width > pane.clientWidth * 0.6) break;
    rules += `#${grid.id} tr > :nth-child(${heading.cellIndex + 1}) { position: sticky; left: ${left}px; --pinned: 1; }`;
    left += width;
  }
  style.textContent = rules;
}

for (const grid of document.querySelectorAll(".grid")) {
  addControls(grid);
  const style = grid.appendChild(make("style", { media: "screen" }));
  const observer = new ResizeObserver(() => requestAnimationFrame(() => pinColumns(grid, style)));
  grid.querySelectorAll(".pane, table").forEach((it) => observer.observe(it));
}
