// What must hold of every report. Each check gets a page that has the report open.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

const openFolds = (page) => page.$$eval("details", (all) => all.forEach((it) => (it.open = true)));
const tip = (page) => page.$eval(".tip", (it) => (it.hidden ? null : it.textContent));
const squeezed = (text) => text.normalize("NFKC").replace(/\s/g, "");

// Every table as a list of rows, each of which maps a heading to the text before any aside.
const tables = (page) =>
  page.$$eval("table", (all) =>
    all.map((table) => {
      const headings = [...table.querySelectorAll("th")].map((it) => it.textContent.trim());
      const entry = (cell) => [headings[cell.cellIndex], cell.firstChild?.textContent.trim()];
      return [...table.tBodies[0].rows].map((row) => Object.fromEntries([...row.cells].map(entry)));
    }));

export async function textStaysText(page) {
  assert.equal(await page.$$eval("main :is(script, img, iframe, a[href^=http])", (all) => all.length), 0);
  assert.equal(await page.evaluate(() => window.injected), undefined);
}

export async function chartsHaveNamesAndValues(page) {
  const charts = await page.$$eval("figure svg", (all) =>
    all.map((svg) => [svg.ariaLabel, [...svg.querySelectorAll(".mark")].map((it) => it.ariaLabel)]));
  for (const [name, values] of charts) {
    assert.ok(name && values.length > 0 && values.every((it) => /\d/.test(it)), `chart "${name}"`);
  }
}

// Returns the number of marks that were looked up in a table.
export async function chartsAgreeWithTables(page) {
  const rows = (await tables(page)).flat();
  const marks = await page.$$eval("figure .mark", (all) =>
    all.flatMap((mark) => {
      const [title, caption] = [...mark.closest("figure").firstChild.childNodes].map((it) => it.textContent);
      return mark.ariaLabel.split("\n").map((text) => ({ title, caption, text }));
    }));
  let compared = 0;
  for (const { title, caption, text } of marks) {
    const [, metric] = title.toLowerCase().match(/^(.+?) by /) ?? [];
    const [, name, window, total] = text.match(/^(\w+) in window (\d+): ([\d.]+)/) ?? [];
    if (window) {
      assert.ok(rows.some((row) => row.window === window && row[name] === total), text);
      compared++;
    } else if (rows.some((row) => metric in row)) {
      const [, place, value] = text.match(/^(.*): (.+?)(?: \(interval.*|, failed)?$/);
      const where = `${place}, ${caption.replace(/\.( |$)/g, ",")},`;
      const isThere = ([heading, label]) =>
        !/^(broadcast|job|faults|cluster) /.test(heading) ||
        !where.includes(`${heading.split(" ")[1]} `) ||
        where.includes(`${heading.split(" ")[1]} ${label},`) ||
        where.includes(`${heading.replace(" ", ".")} ${label},`);
      const series = place.match(/^(\w+),/)?.[1];
      const found = rows.filter((row) => metric in row && Object.entries(row).every(isThere) &&
        (!series || Object.values(row).includes(series)));
      assert.ok(found.some((row) => row[metric].replace("~", "") === value), `${title}: ${where} ${value}`);
      compared++;
    }
  }
  return compared;
}

export async function everyCellIsInTheA4Print(page, pdf) {
  const margin = { top: "20mm", right: "20mm", bottom: "20mm", left: "20mm" };
  await page.pdf({ path: pdf, format: "A4", margin, timeout: 0 });
  const printed = squeezed(execFileSync("pdftotext", ["-raw", pdf, "-"], { encoding: "utf8" }));
  const texts = await page.$$eval("td, dd, .lanes text:not(.hit), .lineage p", (all) => all.map((it) => it.textContent));
  const wanted = new Map();
  texts.map(squeezed).filter(Boolean).forEach((text) => wanted.set(text, (wanted.get(text) ?? 0) + 1));
  for (const [text, times] of wanted) {
    assert.ok(printed.split(text).length > times, `"${text}" is in the print fewer than ${times} times`);
  }
}

export async function marksShowTheirValue(page) {
  const mark = await page.$("main > .figures .mark:last-of-type");
  if (!mark) return;
  const value = await mark.evaluate((it) => it.ariaLabel);
  const target = (await mark.$("rect")) ?? mark;
  for (const action of ["hover", "tap"]) {
    await page.keyboard.press("Escape");
    assert.equal(await tip(page), null);
    await target[action]();
    assert.equal(await tip(page), value, action);
  }
}

export async function worksByKeyboard(page) {
  const reached = new Set();
  const wanted = await page.$$eval(".mark, th button, summary", (all) =>
    all.filter((it) => !it.closest("details") || it.matches("main > details > summary")).map((it) => it.localName));
  const kind = (name) => (["rect", "g"].includes(name) ? "mark" : name);
  for (let presses = 0; !wanted.every((name) => reached.has(kind(name))); presses++) {
    assert.ok(presses < 200, `Tab reached only ${[...reached]}`);
    await page.keyboard.press("Tab");
    const focused = await page.evaluateHandle(() => document.activeElement);
    const name = kind(await focused.evaluate((it) => it.localName));
    if (reached.has(name)) continue;
    if (name === "mark") {
      assert.equal(await tip(page), await focused.evaluate((it) => it.ariaLabel));
      await page.keyboard.press("ArrowRight");
      const next = await focused.evaluate((it) => (it.closest("svg").querySelectorAll(".mark")[1] ?? it).ariaLabel);
      assert.equal(await tip(page), next);
    } else if (name === "button") {
      if (!(await focused.evaluate((it) => it.closest("th") !== null))) continue;
      await page.keyboard.press("Enter");
      assert.equal(await focused.evaluate((it) => it.closest("th").ariaSort), "ascending");
    } else if (name === "summary") {
      await page.keyboard.press("Enter");
      assert.ok(await focused.evaluate((it) => it.parentNode.open));
    }
    reached.add(name);
  }
}

export async function fitsAPhone(page) {
  await page.setViewport({ width: 390, height: 800 });
  await openFolds(page);
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(done)))));
  const hidden = await page.$$eval("td, .mark, main > *, .lineage p", (all) =>
    all.filter((it) => it.getBoundingClientRect().right > 391 && !it.closest(".scrolls, figure.full"))
      .map((it) => it.textContent.slice(0, 60)));
  assert.deepEqual(hidden, []);
}

// For a sweep whose table of points has the settings of the quickstart.
export async function tablesSortAndFilter(page) {
  const grid = await page.evaluateHandle(() =>
    [...document.querySelectorAll(".grid")].find((it) => it.querySelector("thead").textContent.includes("broadcast time")));
  await grid.evaluate((it) => it.closest("details")?.toggleAttribute("open", true));
  const heading = await grid.evaluateHandle((it) =>
    [...it.querySelectorAll("th")].find((it) => it.textContent === "broadcast time"));
  const column = () => heading.evaluate((th) =>
    [...th.closest("table").tBodies[0].rows].map((row) => row.cells[th.cellIndex].firstChild.textContent.trim()));
  await heading.click();
  await heading.click();
  const all = await column();
  const [, fastest, slowest] = await page.$eval("main", (it) => it.textContent.match(/Broadcast time runs from (.+?) to (.+?),/));
  assert.deepEqual([all[0], all.at(-1)], [slowest, fastest]);

  await (await grid.$("input")).type("json");
  const left = await grid.$$eval("tbody tr", (rows) => rows.map((it) => it.textContent.includes("json")));
  assert.ok(left.length > 0 && left.length < all.length && left.every(Boolean));
}

export async function settingsStayInView(page) {
  await openFolds(page);
  const pane = await page.waitForSelector(".scrolls .pane");
  const [first, last, heading] = await pane.evaluate((pane) => {
    pane.scrollTo(1e5, 1e5);
    const [{ cells }, box] = [pane.querySelector("tbody tr:last-child"), pane.getBoundingClientRect()];
    const offset = (it, side) => Math.abs(it.getBoundingClientRect()[side] - box[side]);
    return [offset(cells[0], "left"), pane.scrollLeft, offset(pane.querySelector("th"), "top")];
  });
  assert.ok(first < 2 && last > 0 && heading < 2, `${[first, last, heading]}`);
}

export async function hasADarkPalette(page) {
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  const papers = await page.$$eval("body, svg > rect:first-child", (all) =>
    all.map((it) => getComputedStyle(it)[it === document.body ? "backgroundColor" : "fill"]));
  assert.deepEqual([...new Set(papers)], ["rgb(21, 25, 30)"]);
}

export async function readsWithoutScripts(page) {
  const withScripts = await tables(page);
  await page.setJavaScriptEnabled(false);
  await page.reload();
  assert.deepEqual(await tables(page), withScripts);
  assert.equal(await page.$$eval("button, input, .mark:not(:has(title))", (all) => all.length), 0);
}
