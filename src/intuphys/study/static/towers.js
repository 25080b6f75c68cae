// Screens of the block-tower study (Lerer, Gross and Fergus 2016).

import { html } from "./html.js";
import { count, instructionsOr, reading } from "./screens.js";

const GAP_MS = 200;
const VERDICTS = { true: "Correct.", false: "Incorrect.", null: "" };
const YES_OR_NO = [
  { key: "q", label: "It will stay", answer: { says_fall: false } },
  { key: "p", label: "It will fall", answer: { says_fall: true } },
];

const choices = ({ points }) =>
  points
    ? Array.from({ length: points }, (_, index) => ({ key: index + 1, answer: { rating: index + 1 } }))
    : YES_OR_NO;

const button = ({ key, label }) =>
  label
    ? html`<button class="jspsych-btn answer" data-key="${key}">${label} <kbd class="keys">${key}</kbd></button>`
    : html`<button class="jspsych-btn point" data-key="${key}">${key}</button>`;

// jsPsych's buttons take touch and the mouse; `data-key` lets a key press them too.
const picture = (text, buttons, prompt = () => null) => ({
  plugin: {
    type: jsPsychHtmlButtonResponse,
    button_html: (markup) => markup,
    button_layout: "flex",
    post_trial_gap: GAP_MS,
  },
  parameters: {
    stimulus: (state) => html`${text(state)}<img class="tower" src="${state.media}" alt="A tower of blocks" />`,
    choices: (state) => buttons(state).map((each) => String(button(each))),
    prompt,
  },
});

const status = ({ phase, trial, n_trials }, note = "") =>
  html`<p class="status">${phase === "test" ? "Tower" : "Practice"} ${trial} of ${n_trials}${note}</p>`;

const howToAnswer = ({ points }) =>
  points
    ? html`<p>
        Answer with a button from <b>1</b> (it will surely stay) to <b>${points}</b> (it will surely fall).
        <span class="keys">You can also press that number on your keyboard.</span>
      </p>`
    : html`<p>
        Answer with the buttons under the picture.
        <span class="keys">You can also press <kbd>q</kbd> for “stay” and <kbd>p</kbd> for “fall”.</span>
      </p>`;

const instructions = (state) =>
  html`<h1>Will the tower fall?</h1>
    <p>
      You will see pictures of block towers, each taken at the moment when the tower is let go. For each, judge
      whether it will stay as it is or whether any of its blocks will fall.
    </p>
    ${howToAnswer(state)}
    <p>
      ${
        state.n_practice
          ? `You start with ${count(state.n_practice, "practice tower")}, and learn after each what happened. Then you`
          : "You"
      }
      will judge ${count(state.n_test, "tower")} without being told what happened.
    </p>
    <p>There is no time limit, and each answer is saved at once.</p>`;

export const screens = {
  instructions: reading((state) => instructionsOr(state, instructions(state)), ["Start"]),
  tower: {
    ...picture(
      (state) =>
        html`${status(state)}
          <p class="ask">${state.points ? "How likely is this tower to fall?" : "Will this tower fall?"}</p>`,
      choices,
      ({ points }) =>
        points ? html`<p class="ends"><span>1: surely stays</span><span>${points}: surely falls</span></p>` : null,
    ),
    answer: ({ response }, state) => choices(state)[response].answer,
  },
  feedback: picture(
    ({ correct, fell, final_frame, ...place }) =>
      html`${status(place, final_frame ? ". Left: start. Right: end." : "")}
        <p class="ask" data-correct="${correct}">${VERDICTS[correct]} The tower ${fell ? "fell" : "stayed"}.</p>`,
    () => [{ key: "space", label: "Next" }],
  ),
  test_begins: reading(
    (state) =>
      html`<h1>The practice is over</h1>
        <p>You will now judge ${count(state.n_test, "new tower")} without being told what happened.</p>
        ${howToAnswer(state)}`,
    ["Start the test"],
  ),
};
