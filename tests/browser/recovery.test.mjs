// Interactions that overlap, are repeated, or are refused by the browser.
import assert from "node:assert/strict";
import { onPage } from "./harness.mjs";
import { PHONE, address, field, press, settle, topRing, type } from "./support.mjs";

onPage("a second press pauses a sweep", "#/shrinkage", async (tab) => {
  const button = tab.locator("button.play").first();
  await button.click();
  await tab.locator("button.play[aria-pressed=true]").waitFor();
  await button.click();
  await settle(tab);
  const pausedValue = await field(tab, "y").inputValue();
  await tab.waitForTimeout(300);
  assert.deepEqual([await button.getAttribute("aria-pressed"), await field(tab, "y").inputValue()], ["false", pausedValue]);
});

onPage("two quick runs of 100 trials add 200", "#/compare?panel=trials&runs=100", async (tab) => {
  await tab.getByRole("button", { name: "Run 100", exact: true }).click({ clickCount: 2, delay: 40 });
  await tab.waitForFunction(() => document.querySelector("input[name=runs]").value === "300");
});

onPage("a second pointer does not move the handle that the first holds", "#/shrinkage", async (tab) => {
  const { x, y } = await topRing(tab);
  await tab.mouse.move(x, y);
  await tab.mouse.down();
  const heldValue = await field(tab, "mu").inputValue();
  await tab.locator(".figure").dispatchEvent("pointermove", { pointerId: 99, pointerType: "touch", clientX: x - 150, clientY: y });
  await settle(tab);
  assert.equal(await field(tab, "mu").inputValue(), heldValue);
  await tab.mouse.move(x - 150, y);
  await settle(tab);
  assert.notEqual(await field(tab, "mu").inputValue(), heldValue);
});

onPage("an edit survives Back twice and a reload", "#/mixture", async (tab) => {
  const followLink = async (name) => {
    await tab.getByRole("link", { name, exact: true }).click();
    await settle(tab);
  };
  await followLink("Compare");
  await followLink("Mixture");
  await type(tab, "y", "0.77");
  await tab.goBack();
  await tab.goBack();
  await tab.reload();
  await settle(tab);
  await tab.goForward();
  await tab.goForward();
  await settle(tab);
  assert.equal(await field(tab, "y").inputValue(), "0.77");
});

onPage("a refused write to the history is retried", "#/shrinkage", async (tab) => {
  await tab.evaluate(() => {
    history.replaceState = () => {
      delete history.replaceState;
      throw new DOMException("rate limit", "SecurityError");
    };
  });
  await type(tab, "y", "0.77");
  await tab.waitForFunction(() => location.hash.includes("y=0.77"));
});

async function startDraft(tab) {
  await press(tab, "Lessons");
  await tab.getByText("Write your own").click();
  await press(tab, "Start a blank lesson");
}

async function replaceInDraft(tab, pattern, replacement) {
  const editor = tab.locator(".editor textarea");
  await editor.fill((await editor.inputValue()).replace(pattern, replacement));
  await settle(tab);
}

onPage("Back in the editor keeps the draft's present text in the preview", "", async (tab) => {
  await startDraft(tab);
  await press(tab, "Add this view as a step");
  await replaceInDraft(tab, "Write the step here.", "Old text.");
  await address(tab);
  await tab.getByRole("link", { name: "Mixture", exact: true }).click();
  await replaceInDraft(tab, "Old text.", "New text.");
  await tab.goBack();
  await settle(tab);
  assert.match(await tab.locator(".lesson").innerText(), /New text/);
});

onPage("a draft that storage refused is not discarded without a question", "", async (tab) => {
  await tab.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await startDraft(tab);
  await replaceInDraft(tab, "My lesson", "Unsaved");
  const questions = [];
  tab.on("dialog", (dialog) => {
    questions.push(dialog.message());
    return dialog.dismiss();
  });
  await startDraft(tab);
  assert.equal(questions.length, 1);
  assert.match(await tab.locator(".editor textarea").inputValue(), /^# Unsaved/);
});

onPage("Next is on screen on a phone in landscape", "#/lesson/cohorts?step=precisions", async (tab) => {
  const box = await tab.getByRole("button", { name: "Next", exact: true }).boundingBox();
  assert.ok(box.y >= 0 && box.y + box.height <= 360, JSON.stringify(box));
}, { ...PHONE, viewport: { width: 740, height: 360 } });
