// Drives every report in a folder, and leaves its print and screenshots beside it.
//
//   node reports.js FOLDER BROWSER...
//
// A report named sweep*.html must have the settings of the quickstart, and one named *-large.html
// is spared the checks that take time in proportion to its size.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { describe, before, after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { BROWSERS } from "./browsers.js";
import * as checks from "./checks.js";

const [folder, ...browsers] = process.argv.slice(2);
const reports = readdirSync(folder).filter((it) => it.endsWith(".html")).map((it) => it.slice(0, -5));
assert.ok(reports.length > 0 && browsers.length > 0);

for (const name of browsers) {
  describe(name, () => {
    let browser;
    before(async () => (browser = await BROWSERS[name]()));
    after(() => browser.close());

    for (const report of reports) {
      test(report, async (context) => {
        const [page, errors] = [await browser.newPage(), []];
        const output = (ending) => resolve(folder, `${report}.${name}.${ending}`);
        page.setDefaultTimeout(120_000);
        page.on("pageerror", (error) => errors.push(error.message));
        page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
        await page.setViewport({ width: 1200, height: 900 });
        const start = performance.now();
        await page.goto(pathToFileURL(resolve(folder, `${report}.html`)).href);
        await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
        context.diagnostic(`${report} opened in ${Math.round(performance.now() - start)} ms`);

        await checks.textStaysText(page);
        await checks.chartsHaveNamesAndValues(page);
        if (!report.endsWith("-large")) await inDepth(page, report, output, name === "chromium");
        if (report.startsWith("sweep")) await checks.tablesSortAndFilter(page);
        assert.deepEqual(errors, []);
        await page.close();
      });
    }
  });
}

// Only Chromium can be told to prefer a dark theme, or to turn scripts off.
async function inDepth(page, report, output, isChromium) {
  const compared = await checks.chartsAgreeWithTables(page);
  assert.ok(compared > 0 || !/^(sweep|stream)/.test(report), "no mark was found in a table");
  await checks.everyCellIsInTheA4Print(page, output("pdf"));
  await page.screenshot({ path: output("png"), fullPage: true });
  await checks.worksByKeyboard(page);
  await checks.marksShowTheirValue(page);
  if (report.startsWith("sweep")) await checks.settingsStayInView(page);
  await checks.fitsAPhone(page);
  await page.setViewport({ width: 1200, height: 900 });
  if (isChromium) {
    await page.reload();
    await checks.hasADarkPalette(page);
    await checks.readsWithoutScripts(page);
    await page.setJavaScriptEnabled(true);
  }
  await page.reload();
}
