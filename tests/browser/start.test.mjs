// The start page, the header and the glossary.
import assert from "node:assert/strict";
import { assertClose, onPage } from "./harness.mjs";
import { PHONE, SCREENS, press, readout, settle, type, visit } from "./support.mjs";

onPage("the start page has a live figure, and a picture for each lesson and screen", "", async (tab) => {
  await type(tab, "tau", "0.25");
  assertClose(await readout(tab, "posterior.mean"), 0.225);
  await tab.waitForFunction((count) => document.querySelectorAll(".catalogue .thumbnail svg").length === count, 7 + SCREENS.length);
  await tab.getByRole("link", { name: /^2\. Commensurate and mixture priors/ }).click();
  await settle(tab);
  await press(tab, "Next");
  await visit(tab, "#/");
  assert.match(await tab.getByRole("link", { name: /^2\. / }).innerText(), /You are at step 2 of/);
});

onPage("the phone's menu opens and names every screen", "", async (tab) => {
  for (const screen of SCREENS) {
    await tab.selectOption("#screen", screen);
    await settle(tab);
    assert.match((await tab.title()).toLowerCase(), new RegExp(`^${screen}`));
    assert.equal(await tab.inputValue("#screen"), screen);
  }
}, PHONE);

onPage("the glossary can be searched, and defines a lesson's bold terms on hover", "#/lesson/cohorts?step=enrol", async (tab) => {
  const term = tab.locator(".lesson strong", { hasText: "likelihood" });
  await term.hover();
  assert.match(await term.getAttribute("title"), /probability of the observed data/);
  await press(tab, "Glossary");
  await tab.getByRole("searchbox").fill("exnex");
  assert.deepEqual(await tab.locator(".glossary dt").allInnerTexts(), ["EXNEX"]);
});
