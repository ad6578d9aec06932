import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertClose, onPage } from "./harness.mjs";
import { PHONE, address, alertText, confirmImport, paste, press, readout, settle, visit } from "./support.mjs";

const TABLE = "Cohort;Estimate;SE\r\nSäuglinge;0,31;0,2\r\nB;-0,12;0,15\r\n";
const READ = /label=S%C3%A4uglinge&label=B&est=0.31&est=-0.12&se=0.2&se=0.15&/;
const choose = (tab, buffer) => tab.locator("input[type=file]").setInputFiles({ name: "table.csv", mimeType: "text/csv", buffer });

const WAYS_IN = {
  "chosen as UTF-8": (tab) => choose(tab, Buffer.from(TABLE)),
  "chosen as UTF-16": (tab) => choose(tab, Buffer.from(`\ufeff${TABLE}`, "utf16le")),
  pasted: (tab) => paste(tab, TABLE),
  dropped: (tab) =>
    tab.evaluate((text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "table.csv"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }, TABLE),
};

for (const [way, give] of Object.entries(WAYS_IN)) {
  onPage(`a table that is ${way} is read at once, and can be undone`, "#/cohorts", async (tab) => {
    await give(tab);
    await tab.getByText("Read 2 cohorts").waitFor();
    assert.match(await address(tab), READ);
    await press(tab, "Undo");
    assert.match(await address(tab), /label=Infants/);
  });
}

onPage("a faulty or huge file is refused, and the table stays", "#/cohorts", async (tab) => {
  const before = await readout(tab, "cohort.1.mean");
  for (const [text, words] of [["y,se\n1,NA\n", /Row 2, column “se”/], ["y,se\n".repeat(900_000), /4 MB/]]) {
    await choose(tab, Buffer.from(text));
    await tab.getByText(words).waitFor();
    assert.match(await alertText(tab), words);
    assert.equal(await readout(tab, "cohort.1.mean"), before);
  }
});

onPage("an edited table is saved, and reads back the same", "#/cohorts?tau_prior=half-cauchy", async (tab) => {
  await tab.getByText("Edit the table").click();
  await tab.getByRole("button", { name: "Remove row 2" }).dblclick();
  await press(tab, "Add a cohort");
  await tab.locator("[aria-label='Cohort, row 4']:focus").waitFor();
  const cells = [["Cohort, row 1", "=<b>x"], ["Estimate, row 4", "−0,5"], ["Standard error, row 4", "0.2"], ["Covariate, row 4", "9"]];
  for (const [cell, text] of cells) {
    await tab.getByLabel(cell).fill(text);
    await tab.keyboard.press("Enter");
  }
  await settle(tab);
  assert.match(await tab.locator("h1").innerText(), /for =<b>x moves/);
  const [mean, link] = [await readout(tab, "cohort.4.mean"), await address(tab)];
  const [download] = await Promise.all([tab.waitForEvent("download"), press(tab, "Save as CSV")]);
  const saved = readFileSync(await download.path());
  await visit(tab, "#/cohorts");
  await choose(tab, saved);
  await tab.getByText("Read 4 cohorts").waitFor();
    assert.equal((await address(tab)).replace("&from=imported", ""), link);
  assert.equal(await readout(tab, "cohort.4.mean"), mean);
});

onPage("the page gives the numbers that the native library stored", "", async (tab) => {
  const lines = readFileSync(new URL("../fixtures/stored/0.1.0.jsonl", import.meta.url), "utf8").trim().split("\n");
  for (const { link, numbers } of lines.map((line) => JSON.parse(line)).filter((entry) => !entry.table)) {
    await tab.evaluate((hash) => (location.hash = hash), link);
    await settle(tab);
    // Cohorts' checks have a new meaning, which the changelog gives.
    const kept = Object.entries(numbers).filter(([name]) => !(link.includes("cohorts") && /^(check\.|outside)/.test(name)));
    const tolerance = link.includes("clearance") ? 1e-3 : 1e-6;
    for (const [name, value] of kept) assertClose(await readout(tab, name), value, tolerance * (Math.abs(value) + 0.1));
  }
});

onPage("unknown headings get a question, and the answer reads the table", "#/shrinkage", async (tab) => {
  await paste(tab, "Ward,Quux,Zork\nA,131,2\nB,118,3\n");
  assert.match(await alertText(tab), /“Quux”/);
  assert.match(await tab.getByLabel("The table as text").inputValue(), /^Ward,Quux/);
  await tab.getByLabel("Role of “Quux”").selectOption("Estimate");
  await tab.getByLabel("Role of “Zork”").selectOption("Standard error");
  await confirmImport(tab);
  assertClose(await readout(tab, "cohort.1.mean"), 131, 0.6);
  await press(tab, "Columns and units");
  await tab.getByLabel("Role of “Zork”").selectOption("Variance");
  await confirmImport(tab);
  assert.match(await address(tab), /se=1.414/);
  await tab.goBack();
  await tab.locator("[data-param=tau]").waitFor();
}, PHONE);

onPage("refused text can be mended where it stands", "#/cohorts", async (tab) => {
  await paste(tab, "y,se\n1,NA\n2,1\n");
  await tab.getByLabel("The table as text").fill("y,se\n1,1\n2,1\n");
  await press(tab, "Read this text");
  await tab.getByText("Read 2 cohorts").waitFor();
});

onPage("a table too long for an address survives a reload", "#/cohorts", async (tab) => {
  await paste(tab, `label,y,se\n${Array.from({ length: 1000 }, (_, row) => `${"語".repeat(190)}${row},${row % 9},1`).join("\n")}`);
  await press(tab, "Pin");
  const mean = await readout(tab, "mu.mean");
  await address(tab);
  await tab.reload();
  await settle(tab);
  assert.equal(await readout(tab, "mu.mean"), mean);
});
