// Shows the value of a chart's mark on hover, focus and tap. A chart is one stop of the Tab key,
// and the arrow keys move between its marks.

const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const tip = document.body.appendChild(document.createElement("div"));
Object.assign(tip, { className: "tip", role: "tooltip", hidden: true });

function showTip(target) {
  const mark = target.closest?.(".mark");
  tip.hidden = !mark;
  if (!mark) return;
  tip.textContent = mark.ariaLabel;
  tip.style.left = "0";
  const box = mark.getBoundingClientRect();
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const above = box.top - tip.offsetHeight - 6;
  tip.style.left = `${scrollX + Math.max(4, Math.min(room, box.left + (box.width - tip.offsetWidth) / 2))}px`;
  tip.style.top = `${scrollY + (above > 0 ? above : box.bottom + 6)}px`;
}

for (const chart of document.querySelectorAll("figure")) {
  const marks = [...chart.querySelectorAll(".mark")];
  marks.forEach((mark, index) => {
    // Without the script, the browser shows this title on hover.
    const title = mark.querySelector("title");
    mark.ariaLabel = title.textContent;
    title.remove();
    mark.tabIndex = index === 0 ? 0 : -1;
  });
  chart.addEventListener("keydown", (event) => {
    const next = marks[marks.indexOf(event.target) + STEPS[event.key]];
    if (!next) return;
    event.preventDefault();
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  });
}
for (const type of ["pointerover", "focusin", "click"]) {
  document.addEventListener(type, (event) => showTip(event.target));
}
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") tip.hidden = true;
});
