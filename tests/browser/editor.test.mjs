import assert from "node:assert/strict";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { onPage } from "./harness.mjs";
import { PAGE, alertText, paste, press, settle, type } from "./support.mjs";

const area = (tab) => tab.locator(".editor textarea");

async function write(tab, start) {
  await press(tab, "Lessons");
  await tab.getByText("Write your own").click();
  await press(tab, start);
}

async function saved(tab, button) {
  const [download] = await Promise.all([tab.waitForEvent("download"), press(tab, button)]);
  const path = join(mkdtempSync(join(tmpdir(), "lesson-")), download.suggestedFilename());
  await download.saveAs(path);
  return path;
}

async function rewrite(tab, from, to) {
  await area(tab).fill((await area(tab).inputValue()).replace(from, to));
  await settle(tab);
}

const HOSTILE = "<img src=https://x.invalid/a onerror=window.bad=1> </script><script>window.bad=1</script> [a](javascript:window.bad=1) ![b](https://x.invalid/b.png)";

onPage("a copy of lecture 1 is changed, saved, answered offline and handed in", "", async (tab) => {
  assert.equal(await tab.locator(".editor").count(), 0);
  await write(tab, "Copy “Shrinkage and the hierarchical model”");
  await tab.locator("#outline").selectOption({ label: "\u00a0\u00a0\u00a0\u00a0Which cohort shrinks most?" });
  await paste(tab, "clinic,est,se\nNorth,2.1,0.9\nSouth,0.4,0.3\nEast,1.2,0.5");
  await press(tab, "Use this view here");
  await rewrite(tab, "right: The infants", "right: North");
  await rewrite(tab, "Which estimate will move most?", `Which clinic will move most? ${HOSTILE}`);
  await tab.getByRole("link", { name: "Mixture", exact: true }).click();
  await type(tab, "y", "0.77");
  await press(tab, "Add this view as a step");
  await rewrite(tab, "Write the step here.", "Ours is {y}.");
  assert.match(await tab.locator(".lesson").innerText(), /Ours is 0\.77\./);
  const file = await saved(tab, "Save HTML file");

  const profile = await tab.context().browser().newContext({ offline: true });
  const student = await profile.newPage();
  const requests = [];
  student.on("request", (request) => request.url().startsWith("http") && requests.push(request.url()));
  await student.goto(pathToFileURL(file).href);
  await settle(student);
  assert.equal(await student.locator(".steps .note").innerText(), "1 of 29");
  while (!(await student.getByRole("button", { name: "North" }).count())) await press(student, "Next");
  assert.ok((await student.locator(".lesson").innerText()).includes("</script><script>window.bad=1</script> [a](javascript:"));
  assert.match(await student.locator(".figure svg").textContent(), /South/);
  await press(student, "All alike");
  await press(student, "North");
  await student.waitForTimeout(600);
  await student.reload();
  await settle(student);
  await press(student, "Lessons");
  await press(student, "My answers to this lesson");
  const sheet = readFileSync(await saved(student, "Save the sheet"), "utf8");
  assert.match(sheet, /Which clinic will move most\? &lt;img.*<td>All alike \(wrong\), then North.*\(right\)<td>2<tr>/);
  assert.deepEqual([await student.evaluate("window.bad"), requests, await student.locator("img").count()], [undefined, [], 0]);
  assert.match(await student.locator("meta[http-equiv]").getAttribute("content"), /^default-src 'none'/);
  await profile.close();
});

onPage("a draft survives a mistake, a reload and a second tab", "", async (first) => {
  const profile = await first.context().browser().newContext();
  const [tab, other] = [await profile.newPage(), await profile.newPage()];
  await tab.goto(PAGE.href);
  await write(tab, "Start a blank lesson");
  await press(tab, "Add this view as a step");
  await rewrite(tab, "controls: y", "controls: why");
  assert.match(await tab.locator(".editor .warning").innerText(), /^Line 9: .*“why”/);
  await tab.waitForTimeout(600);
  await tab.reload();
  await settle(tab);
  assert.match(await area(tab).inputValue(), /controls: why/);

  await other.goto(PAGE.href);
  await write(other, "Continue “My lesson”");
  await rewrite(other, "My lesson", "The other tab’s");
  await rewrite(tab, "Write the step here.", "The first tab’s");
  const drafts = await tab.evaluate(() => Object.keys(localStorage).filter((key) => key.includes("draft")).map((key) => localStorage[key]).join());
  assert.ok(drafts.includes("The other tab’s") && drafts.includes("The first tab’s"));
  await profile.close();
});

onPage("storage that is full is said to be, and the file is offered", "", async (tab) => {
  await tab.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await write(tab, "Start a blank lesson");
  await rewrite(tab, "My lesson", "Kept by hand");
  assert.match(await alertText(tab), /will not keep the draft/);
  assert.match(readFileSync(await saved(tab, "Save Markdown"), "utf8"), /^# Kept by hand/);
});
