import assert from "node:assert/strict";
import { onPage } from "./harness.mjs";
import { address, alertText, paste, press, settle } from "./support.mjs";

const ARMS = "Trial\tResponders\tPatients\nA\t41\t88\nB\t30\t71\nC\t66\t120\nD\t25\t60\nE\t52\t101\n";

onPage("pasted placebo arms reach a printed design with the mouse alone", "#/shrinkage", async (tab) => {
  await paste(tab, ARMS);
  await press(tab, "MAP prior");
  await tab.getByText(/effective sample size of \d+ patients/).first().waitFor();
  await press(tab, "Design a trial with this prior");
  await press(tab, "Sample size");
  await tab.getByText(/needs \d+ patients with borrowing and \d+ without/).first().waitFor();
  await press(tab, "Share");
  await press(tab, "Report");
  await tab.locator(".report .link").waitFor();
  assert.ok((await tab.locator(".report svg").count()) >= 2);
  assert.ok(String(await tab.pdf({ path: "target/design.pdf" })).match(/\/Type \/Page\b/g).length > 1);
});

onPage("history is typed as one study or pasted as JSON, and broken JSON changes nothing", "#/design", async (tab) => {
  await tab.getByText("Endpoint, arms and priors").click();
  await tab.locator("#history").fill("23 of 107");
  await tab.locator("#history").press("Enter");
  assert.match(await address(tab), /&a=24&b=85&/);
  await paste(tab, '{"meta":{"class":["betaMix","mix"]},"comp":[[0.5,0.5],[4,9],[12,30]]}');
  assert.match(await address(tab), /&a=4&a=9&b=12&b=30&/);
  await paste(tab, '{"meta":');
  assert.match(await alertText(tab), /JSON/);
  assert.match(await address(tab), /&a=4&a=9&b=12&b=30&/);
});

onPage("a long search shows its progress, and gives way to input", "#/design", async (tab) => {
  await tab.evaluate(() => (location.hash = "#/design?panel=size&effect=0.01&n=6"));
  await tab.locator("progress[value]").waitFor();
  await press(tab, "Result");
  await settle(tab);
  assert.ok(await tab.locator("progress").isHidden());
  assert.match(await tab.locator("#summary").innerText(), /probability of an effect/);
});
