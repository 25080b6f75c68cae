// Screens of the block-tower study (Lerer, Gross and Fergus 2016).

import { html } from "./html.js";
import { reading } from "./screens.js";

const STAYS = "q";
const FALLS = "p";
const GAP_MS = 200;

const keys = html`<p class="keys">
  <span><kbd>${STAYS}</kbd> It will stay</span><span><kbd>${FALLS}</kbd> It will fall</span>
</p>`;

export const screens = {
  instructions: reading(
    ({ n_practice, n_test }) =>
      html`<h1>Will the tower fall?</h1>
        <p>
          You will see pictures of block towers, each taken at the moment when the tower is let go. For each,
          decide whether it will stay as it is or whether any of its blocks will fall. Answer with these keys:
        </p>
        ${keys}
        <p>
          ${n_practice ? `After each of ${n_practice} practice towers you learn whether you were right. ` : ""}
          The test has ${n_test} towers and gives no feedback. There is no time limit.
        </p>`,
    ["Start"],
  ),
  tower: {
    type: jsPsychHtmlKeyboardResponse,
    parameters: {
      stimulus: ({ phase, trial, n_trials, media }) =>
        html`<p class="status">${phase === "practice" ? "Practice" : "Tower"} ${trial} of ${n_trials}</p>
          <img class="tower" src="${media}" alt="A tower of blocks" />${keys}`,
      choices: () => [STAYS, FALLS],
      post_trial_gap: ({ phase }) => (phase === "test" ? GAP_MS : 0),
    },
    answer: ({ response }) => ({ says_fall: response.toLowerCase() === FALLS }),
  },
  feedback: {
    type: jsPsychHtmlKeyboardResponse,
    parameters: {
      stimulus: ({ correct, fell, final_frame, media }) =>
        html`<p class="status ${correct ? "right" : "wrong"}">
            ${correct ? "Correct" : "Incorrect"}: the tower ${fell ? "fell" : "stayed"}.
            ${final_frame ? "Its final state is on the right." : ""}
          </p>
          <img class="tower" src="${media}" alt="The same tower" />
          <p class="keys"><span><kbd>space</kbd> Next</span></p>`,
      choices: () => [" "],
      post_trial_gap: () => GAP_MS,
    },
  },
  test_begins: reading(
    ({ n_test }) =>
      html`<h1>The practice is over</h1>
        <p>You will now see ${n_test} new towers, without feedback.</p>
        ${keys}`,
    ["Start the test"],
  ),
};
