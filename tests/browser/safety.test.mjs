import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { browser, onPage } from "./harness.mjs";
import { PAGE, serve, settle, type } from "./support.mjs";

onPage("the policy refuses a request to another origin", "", async (tab) => {
  const other = await serve({ "/": "" });
  const outcomes = await tab.evaluate(async (origin) => {
    const image = Object.assign(new Image(), { src: origin });
    return (await Promise.allSettled([fetch(origin, { mode: "no-cors" }), image.decode()])).map(({ status }) => status);
  }, other.origin);
  assert.deepEqual([outcomes, other.requests], [["rejected", "rejected"], []]);
});

async function failureAt(url, provoke) {
  const tab = await browser.newPage();
  await tab.goto(url);
  await provoke?.(tab);
  assert.match(await tab.locator("#failure").innerText(), /has stopped/);
  const link = await tab.locator("#failure input").inputValue();
  await tab.close();
  return link;
}

test("a page that cannot start says so, and keeps the link", async () => {
  const damaged = readFileSync(PAGE, "utf8").replace(/(data-length="\d+" data-bytes=".{40}).{400}/, "$1");
  assert.equal(await failureAt(`${(await serve({ "/": damaged })).origin}/#/mixture?y=2`), "#/mixture?y=2");
});

test("a page that stops while drawing says so, and keeps the link", async () => {
  const link = await failureAt(`${PAGE.href}#/mixture?y=2`, async (tab) => {
    await settle(tab);
    await tab.evaluate(() => {
      CanvasRenderingContext2D.prototype.stroke = () => {
        throw new WebAssembly.RuntimeError("unreachable");
      };
    });
    await type(tab, "w", "0.5");
  });
  assert.match(link, /y=2/);
});
