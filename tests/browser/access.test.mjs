import assert from "node:assert/strict";
import axe from "axe-core";
import { faults, onPage } from "./harness.mjs";
import { PHONE, PROJECTOR, SCREENS, panelLinks, press, settle, visit } from "./support.mjs";

async function violations(tab) {
  await tab.evaluate(axe.source);
  const found = await tab.evaluate(() => window.axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"] }));
  return found.violations.map(({ id, nodes }) => `${id}: ${nodes[0].target}`);
}

for (const [name, device] of [["projector", PROJECTOR], ["dark phone", { ...PHONE, colorScheme: "dark" }]]) {
  onPage(`on a ${name}, screens, folds and dialogs pass axe`, "", async (tab) => {
    for (const link of ["", ...SCREENS, "lesson/assignment?step=posterior-mean", "lesson/cohorts?step=2&view=speaker", "cohorts?view=report"]) {
      await visit(tab, `#/${link}`);
      await tab.locator("details").evaluateAll((folds) => folds.forEach((fold) => (fold.open = true)));
      await settle(tab);
      assert.deepEqual(await violations(tab), [], link);
    }
    for (const dialog of ["Lessons", "Glossary", "Share"]) {
      await visit(tab, "");
      await press(tab, dialog);
      assert.deepEqual(await violations(tab), [], dialog);
    }
  }, device);
}

onPage("every panel's words and numbers fit a phone, a projector and the presenter's view", "", async (tab) => {
  const links = await panelLinks(tab);
  assert.equal(links.length, 58);
  const cut = [];
  for (const [width, height, view] of [[360, 740, "full"], [1280, 720, "full"], [1280, 600, "present"], [960, 540, "embed"]]) {
    await tab.setViewportSize({ width, height });
    for (const link of links) {
      await tab.evaluate((hash) => (location.hash = hash), `${link}&view=${view}`);
      await settle(tab);
      assert.deepEqual(await faults(tab), [], link);
      const overflowing = (boxes) =>
        boxes.filter((box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1).map((box) => box.className);
      const boxes = view === "full" ? ".words, .numbers" : "html, .words, .numbers, .scrolled";
      cut.push(...(await tab.locator(boxes).evaluateAll(overflowing)).map((box) => `${link} at ${width}: ${box}`));
    }
  }
  assert.deepEqual(cut, []);
});

onPage("the keyboard alone reaches a slider, and a screen reader hears the result", "#/shrinkage", async (tab) => {
  for (let presses = 0; presses < 40 && !(await tab.locator("[data-param=tau]:focus").count()); presses++) await tab.keyboard.press("Tab");
  await tab.keyboard.press("Home");
  assert.equal(await tab.locator("[data-param=tau]").getAttribute("aria-valuetext"), "0");
  await tab.locator("[aria-live=polite]", { hasText: "100% of the way" }).waitFor({ state: "attached" });
});
