// A smoke test. It leaves its screenshots in target/firefox.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { PAGE, PROJECTOR, SCREENS, program } from "./support.mjs";

test("in Firefox every screen draws, and answers its first slider", async (context) => {
  const firefox = await puppeteer.launch({ browser: "firefox", executablePath: program("FIREFOX", ["firefox-esr", "firefox"]) });
  context.after(() => firefox.close());
  const tab = await firefox.newPage();
  await tab.setViewport(PROJECTOR.viewport);
  mkdirSync("target/firefox", { recursive: true });
  const picture = () => tab.$eval("canvas", (canvas) => canvas.toDataURL());
  await tab.goto(`${PAGE.href}#/shrinkage`);
  assert.equal(await (await tab.waitForSelector('data[data-name="posterior.mean"]')).evaluate((data) => data.textContent), "0.1866");
  await tab.click(".working summary");
  for (const screen of SCREENS) {
    await (await tab.$$("nav a"))[SCREENS.indexOf(screen)].click();
    await tab.waitForFunction((name) => document.title.toLowerCase().startsWith(name) && !document.querySelector("[aria-busy=true]"), {}, screen);
    await tab.screenshot({ path: `target/firefox/${screen}.png` });
    const before = await picture();
    await tab.focus("input[type=range]");
    await tab.keyboard.press("End");
    await tab.waitForFunction((old) => document.querySelector("canvas").toDataURL() !== old, {}, before);
    assert.equal(await tab.$("#failure"), null);
  }
  assert.ok(await tab.evaluate(() => window.borrowingLabWorkerBytes > 0), "no worker has replied");
});
