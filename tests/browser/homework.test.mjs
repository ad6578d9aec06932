// The whole cycle of an assignment, the handout and the Moodle export.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { browser, onPage } from "./harness.mjs";
import { PHONE, press, settle, type } from "./support.mjs";

const ASSIGNMENT = `---
assignment: true
---
# Week two

### Mean
~~~
show: shrinkage?hide=intervals
vary: y = 0.5 to 2 by 0.01
answer: posterior.mean ± 0.005
~~~
The estimate is {y} here.

---
The solution is {posterior.mean}.

### Choice
~~~
show: shrinkage
wrong: Larger | No.
right: Smaller | Yes.
~~~
How does the posterior SD compare?

---
It is smaller.
`;

/** Presses a button, and returns the path of the file that it saves. */
async function saveFile(tab, name) {
  const [download] = await Promise.all([tab.waitForEvent("download"), tab.getByRole("button", { name, exact: true }).first().click()]);
  const path = join(mkdtempSync(join(tmpdir(), "homework-")), download.suggestedFilename());
  await download.saveAs(path);
  return path;
}

/** Answers on a phone of the student's own, with `error` added to the correct mean. */
async function handIn(url, identifier, error, choice) {
  const tab = await browser.newPage(PHONE);
  tab.on("dialog", (dialog) => dialog.accept());
  await tab.goto(url);
  await settle(tab);
  await type(tab, "student", identifier);
  const y = Number((await tab.locator(".lesson").innerText()).match(/is ([\d.]+) here/)[1]);
  const answer = ((16 * y + 25 * 0.05) / 41 + error).toFixed(4);
  await type(tab, "answer", answer);
  assert.match(await tab.locator(".reply").innerText(), /^Your answer is saved/);
  await tab.reload();
  await settle(tab);
  assert.equal(await tab.locator("input[name=answer]").inputValue(), answer);
  await press(tab, "Next");
  await press(tab, choice);
  await press(tab, "Hand in");
  assert.equal((await tab.locator(".sheet").innerText()).match(/Withheld/g).length, 2);
  const path = await saveFile(tab, "Hand in: save my file");
  await tab.locator(".sheet", { hasText: /Right|Wrong/ }).waitFor();
  await tab.context().close();
  return { path, y };
}

onPage("an assignment goes from the editor to the students and back as a CSV of marks", "#/shrinkage", async (tab) => {
  await press(tab, "Lessons");
  await tab.getByText("Write your own").click();
  await press(tab, "Start a blank lesson");
  await tab.locator(".editor textarea").fill(ASSIGNMENT);
  await settle(tab);
  const url = pathToFileURL(await saveFile(tab, "Save HTML file")).href;
  const students = [await handIn(url, " Ab12 ", 0.002, "Smaller"), await handIn(url, "=cd34", 0.02, "Smaller"), await handIn(url, "ef56", 0, "Larger")];
  assert.equal(new Set(students.map((student) => student.y)).size, 3);

  await tab.goto(url);
  await settle(tab);
  await press(tab, "Lessons");
  await press(tab, "Mark a class");
  const files = students.map(({ path }) => ({ name: path.split("/").at(-1), mimeType: "application/json", buffer: readFileSync(path) }));
  await tab.getByLabel("Students’ files").setInputFiles([...files, { ...files[0], name: "cut.json", buffer: files[0].buffer.subarray(0, 80) }]);
  const rows = readFileSync(await saveFile(tab, "Save the marks as CSV"), "utf8").trim().split(/\r?\n/);
  assert.deepEqual(rows.map((row) => row.replaceAll('"', "").split(",").slice(0, 5).join()), [
    "Student,Total,Mean,Choice,File",
    "'=cd34,1,0,1,cd34-week-two.json",
    "ab12,2,1,1,ab12-week-two.json",
    "ef56,1,1,0,ef56-week-two.json",
    ",,,,cut.json",
  ]);
});

onPage("a handout opens by itself, and the Moodle export is well-formed XML", "#/lesson/exercises", async (tab) => {
  await press(tab, "Lessons");
  await type(tab, "variants", "2");
  const xml = readFileSync(await saveFile(tab, "Export to Moodle"), "utf8");
  const countElements = (selector) => tab.evaluate(([text, query]) => new DOMParser().parseFromString(text, "text/xml").querySelectorAll(query).length, [xml, selector]);
  assert.deepEqual([await countElements("parsererror"), await countElements("question[type=numerical]")], [0, 6]);
  const questionCount = Number((await tab.locator(".steps").innerText()).match(/of (\d+)/)[1]) / 2;
  await press(tab, "Lessons");
  await tab.goto(pathToFileURL(await saveFile(tab, "Handout")).href);
  assert.equal(await tab.locator("section > svg").count(), questionCount);
});
