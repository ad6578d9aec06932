// The speaker view, the pen and the blank screen, in a page that is opened from disk.
import assert from "node:assert/strict";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { onPage } from "./harness.mjs";
import { PAGE, PROJECTOR, alertText, press, program } from "./support.mjs";

const waitForText = (tab, selector, text) =>
  tab.waitForFunction(([inside, expected]) => document.querySelector(inside)?.textContent.includes(expected), { polling: 50 }, [selector, text]);
const clickButton = (tab, name) => tab.locator(`button::-p-text(${name})`).click();

for (const [name, options] of [
  ["Chromium", { executablePath: program("CHROMIUM", ["chromium", "google-chrome"]), args: ["--no-sandbox", "--disable-gpu"] }],
  ["Firefox", { browser: "firefox", executablePath: program("FIREFOX", ["firefox-esr", "firefox"]) }],
]) {
  test(`in ${name} the speaker view and the room follow each other, also after a reload`, async (context) => {
    const browser = await puppeteer.launch({ ...options, defaultViewport: PROJECTOR.viewport });
    context.after(() => browser.close());
    const room = await browser.newPage();
    await room.goto(`${PAGE.href}#/lesson/cohorts?step=surprise`);
    await clickButton(room, "Lessons");
    const popup = new Promise((resolve) => room.once("popup", resolve));
    await clickButton(room, "Speaker view");
    const speaker = await popup;
    await waitForText(speaker, ".speaker-notes", "Take a vote");
    await waitForText(speaker, ".speaker-notes .right", "It stays the same");
    await waitForText(speaker, ".next-step", "(the answer)");
    assert.doesNotMatch(await room.$eval(".view-present", (page) => page.textContent), /Take a vote/);

    await speaker.keyboard.press("PageDown");
    await waitForText(room, ".steps", "14 of 28");
    await room.keyboard.press("PageDown");
    await waitForText(speaker, ".steps", "15 of 28");
    await speaker.keyboard.press("b");
    await room.waitForFunction(() => !document.querySelector(".blank-screen").hidden, { polling: 50 });
    await speaker.keyboard.press(".");

    for (const [reloaded, other, expected] of [[speaker, room, "16 of 28"], [room, speaker, "17 of 28"]]) {
      await reloaded.reload();
      await waitForText(reloaded, ".steps", "of 28");
      await new Promise((resolve) => setTimeout(resolve, 1500));
      await reloaded.keyboard.press("PageDown");
      await waitForText(other, ".steps", expected);
    }
    await speaker.close();
    await room.keyboard.press("PageDown");
    await waitForText(room, ".steps", "18 of 28");
  });
}

onPage("a blocked pop-up is explained", "#/lesson/cohorts", async (tab) => {
  await tab.evaluate(() => void (window.open = () => null));
  await press(tab, "Lessons");
  await press(tab, "Speaker view");
  assert.match(await alertText(tab), /Allow pop-ups/);
});

onPage("the pen draws without moving a handle, and its strokes clear at the next step", "#/lesson/cohorts?step=prior&view=present", async (tab) => {
  const getPath = () => tab.locator(".pen path").getAttribute("d");
  await press(tab, "Pen");
  await tab.mouse.move(300, 250);
  await tab.mouse.down();
  await tab.mouse.move(400, 300, { steps: 4 });
  await tab.mouse.up();
  assert.equal((await getPath()).match(/L/g).length, 4);
  assert.equal(await tab.locator("input[name=mu]").inputValue(), "0.05");
  await press(tab, "Next");
  assert.equal(await getPath(), "");
});
