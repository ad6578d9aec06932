import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { assertClose, faults, onPage } from "./harness.mjs";
import { PHONE, address, alertText, confirmImport, field, paste, press, readout, settle, type } from "./support.mjs";

const WORKBOOK = fileURLToPath(new URL("../fixtures/two-tables.xlsx", import.meta.url));
const DOSING_TABLE = "ID,TIME,AMT,DV,ROUTE\n1,0,100,.,IV\n1,1,.,3.1,IV\n1,6,.,1.2,IV\n2,0,100,.,IV\n2,1,.,2.4,IV\n2,6,.,1.5,IV\n3,0,100,.,IV\n3,1,.,3.9,IV\n3,6,.,0.7,IV\n";

onPage("a workbook with two tables asks which sheet to use", "#/cohorts", async (tab) => {
  await tab.locator("input[type=file]").setInputFiles(WORKBOOK);
  await tab.locator("[data-confirm]").waitFor();
  assert.match(await alertText(tab), /“Adults” and “Children”/);
  await tab.getByRole("combobox", { name: /sheet/i }).selectOption({ label: "Children" });
  await confirmImport(tab);
  assert.match(await address(tab), /label=S%C3%A4uglinge&label=B&est=0.31&est=-0.12&se=0.2&se=0.15&/);
});

onPage("a damaged workbook is refused in the page's own words", "#/cohorts", async (tab) => {
  await tab.locator("input[type=file]").setInputFiles({ name: "table.xlsx", mimeType: "application/zip", buffer: Buffer.from("PK\x03\x04 not an archive") });
  await tab.getByText("could not be read as a workbook").waitFor();
});

onPage("a doubtful table leaves the analysis until it is confirmed", "#/cohorts", async (tab) => {
  const previousMean = await readout(tab, "mu.mean");
  await paste(tab, "Study,Responders (%),N,Time (weeks)\nA,25%,80,12\nB,40%,50,24\n");
  assert.match(await tab.locator(".interpretation").innerText(), /A: 25% of 80 = 20 responders/);
  assert.equal(await readout(tab, "mu.mean"), previousMean);
  await confirmImport(tab);
  assert.match(await address(tab), /r=20&r=20&n=80&n=50/);
}, PHONE);

onPage("a dose that is moved and moved back deletes no sample", "#/clearance", async (tab) => {
  await paste(tab, DOSING_TABLE);
  const [link, clearance] = [await address(tab), await readout(tab, "typical")];
  await tab.getByText("Edit the table").click();
  await press(tab, "Doses");
  await type(tab, "given_time", "5");
  assert.equal(await tab.locator("[data-warning=unused-rows]").count(), 1);
  await type(tab, "given_time", "0");
  assert.deepEqual([await address(tab), await readout(tab, "typical")], [link, clearance]);
});

onPage("an imported dosing file gets the joint fit, and its parameters can be made known", "#/clearance?panel=estimates", async (tab) => {
  await paste(tab, DOSING_TABLE);
  assert.ok((await readout(tab, "mu.volume.upper")) > 1.2 * (await readout(tab, "mu.volume.lower")));
  await tab.getByText("Model parameters").click();
  await tab.locator("[data-weakly-informed=sigma]").waitFor();
  await tab.locator("#treatment-volume").selectOption("known");
  await settle(tab);
  assertClose(await readout(tab, "mu.volume.upper"), Number(await field(tab, "volume").inputValue()));
  await press(tab, "Undo");
  assert.equal(await tab.locator("#treatment-volume").inputValue(), "varies");
  assert.deepEqual(await faults(tab), []);
});

onPage("a joint fit shows a provisional figure, marked as busy, before the final one", "#/clearance?example=phenobarbital", async (tab) => {
  const states = await tab.locator("[data-param=omega_scale]").evaluate(async (slider) => {
    const figure = document.querySelector(".figure");
    const readOmega = () => document.querySelector("data[data-name='omega.mean']").value;
    const [initialOmega, seen] = [readOmega(), new Set()];
    slider.value = "0";
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    do {
      await new Promise(requestAnimationFrame);
      if (readOmega() !== initialOmega) seen.add(`${figure.ariaBusy} ${figure.hasAttribute("data-stale")}`);
    } while (figure.ariaBusy === "true");
    return [...seen];
  });
  assert.deepEqual(states, ["true false", "false false"]);
});
