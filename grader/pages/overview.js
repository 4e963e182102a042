"use strict";

const table = document.querySelector("#students table");
const headers = [...table.tHead.rows[0].cells];
const [search, statusMenu, count, showAll] = ["search", "status", "count", "show-all"].map((id) =>
  document.getElementById(id),
);
const collator = new Intl.Collator(undefined, { numeric: true });

// Without case, accents or punctuation, so that "zoe" finds "Zoë" and "obrien" finds "O’Brien".
// The collator knows the letters that do not decompose, and going by upper case settles ß and ı.
const loosely = new Intl.Collator("en", { sensitivity: "base" });
const PLAIN = [..."abcdefghijklmnopqrstuvwxyz", "ae", "oe"];
const plain = (letter) => PLAIN.find((each) => !loosely.compare(each, letter)) ?? letter;
const fold = (text) =>
  text
    .normalize("NFKD")
    .toUpperCase()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\s]|[ʹ-ʿ]/gu, "")
    .replace(/(?![a-z])\p{Script=Latin}/gu, plain);

const students = [...table.tBodies[0].rows].map((row) => {
  const cells = [...row.cells].map((cell) => cell.textContent.trim());
  return { row, cells, words: fold([cells[0], cells[2], cells.at(-1)].join(" ")) };
});

function show() {
  const terms = fold(search.value).split(/\s+/);
  const matches = students.filter(
    ({ row, words }) =>
      ["", row.dataset.status].includes(statusMenu.value) &&
      terms.every((term) => words.includes(term)),
  );
  const body = document.createElement("tbody");
  for (const { row } of matches) body.append(row);
  table.tBodies[0].replaceWith(body);
  count.value = `${matches.length} of ${students.length} students`;
  offerTheRest();
}

// The stylesheet hides the tail of a long table, which would take seconds to lay out.
function offerTheRest() {
  const last = table.tBodies[0].lastElementChild;
  showAll.hidden = !last || getComputedStyle(last).display !== "none";
}

function sortBy(header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  const compare = header.classList.contains("number") ? (a, b) => a - b : collator.compare;
  const column = header.cellIndex;
  students.sort((first, second) => {
    const [a, b] = [first.cells[column], second.cells[column]];
    // An empty cell is not a zero: it goes last in either direction.
    return a && b ? sign * compare(a, b) : !a - !b;
  });
  for (const other of headers) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  show();
}

for (const header of headers) header.addEventListener("click", () => sortBy(header));
search.addEventListener("input", show);
statusMenu.addEventListener("input", show);
showAll.addEventListener("click", () => {
  table.classList.remove("abridged");
  offerTheRest();
});
offerTheRest();
