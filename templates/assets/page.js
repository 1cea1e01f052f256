"use strict";

const figures = JSON.parse(document.getElementById("figures").textContent);
const picker = document.getElementById("model");
const all = (selector) => [...document.querySelectorAll(selector)];

function rowsOf({ columns, perModel }) {
  const names = Object.keys(columns);
  return columns[names[0]].flatMap((_, index) =>
    perModel && columns.model[index] !== picker.value
      ? []
      : [Object.fromEntries(names.map((name) => [name, columns[name][index]]))],
  );
}

async function draw(name) {
  const figure = figures[name];
  figure.view?.finalize();
  const params = [{ name: "picked", value: picker?.value ?? "" }];
  // The chart menu would send data to an online editor, and `ast` spares the need for eval.
  const options = { actions: false, ast: true, renderer: "svg" };
  const datasets = { ...figure.spec.datasets, rows: rowsOf(figure) };
  const spec = { ...figure.spec, params, datasets };
  figure.view = (await vegaEmbed(document.getElementById(name), spec, options)).view;
  figure.view.addEventListener("click", (_, item) => pick(item?.datum?.model));
}

function showPicked() {
  for (const label of all(".picked")) label.textContent = picker.value;
  for (const row of all("[data-model]")) row.hidden = row.dataset.model !== picker.value;
  for (const row of all("tr[data-pick]")) row.classList.toggle("on", row.dataset.pick === picker.value);
}

// Drawing takes turns, so that a quick second pick cannot be overtaken by the first.
let drawing = Promise.resolve();

function inTurn(work) {
  document.body.dataset.state = "drawing";
  const turn = (drawing = drawing.then(work).then(() => {
    if (turn === drawing) document.body.dataset.state = "drawn";
  }));
}

function pick(model) {
  if (!picker || ![...picker.options].some((option) => option.value === model)) return;
  picker.value = model;
  showPicked();
  inTurn(async () => {
    for (const [name, figure] of Object.entries(figures)) {
      if (figure.perModel) await draw(name);
      else await figure.view.signal("picked", picker.value).runAsync();
    }
  });
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const compare = (a, b) =>
    a.dataset.value - b.dataset.value ||
    a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
  body.append(...cells.sort((a, b) => direction * compare(a, b)).map((cell) => cell.parentElement));
}

function showOperatingPoint(slider) {
  slider.nextElementSibling.value = slider.valueAsNumber.toFixed(3);
  // They stand in order of MAE.
  const points = all("[data-loss]");
  const bought = points.find((point) => Number(point.dataset.loss) <= slider.valueAsNumber);
  for (const point of points) point.hidden = point !== bought;
}

for (const heading of all(".sortable th")) heading.onclick = () => sortBy(heading);
for (const element of all("[data-pick]")) element.onclick = () => pick(element.dataset.pick);
for (const slider of all("#accepted")) (slider.oninput = () => showOperatingPoint(slider))();
window.onbeforeprint = () => all("details").forEach((details) => (details.open = true));
if (picker) {
  picker.onchange = () => pick(picker.value);
  showPicked();
}
inTurn(async () => {
  for (const { id } of all(".chart")) {
    await draw(id);
    // Lets the browser paint and scroll between charts.
    await new Promise((resume) => setTimeout(resume));
  }
});
