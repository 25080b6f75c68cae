// Screens that both studies share. A screen has a jsPsych `plugin` with its fixed parameters, a function from
// the state to each of the other `parameters`, and `answer`, which turns jsPsych's data into what is saved.

import { html, trusted } from "./html.js";

export const page = (content) => html`<div class="page">${content}</div>`;

export const count = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;

// A lab's own instructions, where it gave any.
export const instructionsOr = ({ pages }, ours) => (pages.instructions ? trusted(pages.instructions) : ours);

export const reading = (content, choices = ["Continue"]) => ({
  plugin: { type: jsPsychHtmlButtonResponse, choices, button_layout: "flex" },
  parameters: { stimulus: (state) => page(content(state)) },
});

export const form = (content, answer, button = "Continue") => ({
  plugin: { type: jsPsychSurveyHtmlForm, button_label: button },
  parameters: { html: content },
  answer: ({ response }) => answer(response),
});

export const options = (name, labels) =>
  Object.entries(labels).map(
    ([value, label]) => html`<label><input type="radio" name="${name}" value="${value}" required /> ${label}</label>`,
  );

export const shared = {
  consent: reading(({ pages }) => trusted(pages.consent), ["I agree to take part", "I do not agree"]),
  identify: form(
    () =>
      page(html`<h1>Welcome</h1>
        <p>
          <label for="participant">Enter your participant ID. If you were given none, leave this empty.</label>
        </p>
        <p>
          <input id="participant" name="participant" type="text" maxlength="100"
            autocapitalize="none" autocorrect="off" spellcheck="false" />
        </p>`),
    (fields) => fields,
  ),
  taken: reading(
    ({ participant }) =>
      html`<h1>This ID is in use</h1>
        <p>The study has already been started with the ID <b>${participant}</b>.</p>`,
    ["That was me: go on", "Enter another ID"],
  ),
  returning: reading(
    ({ participant }) =>
      html`<h1>Welcome back</h1>
        <p>The study has already been started in this browser, with the ID <b>${participant}</b>.</p>`,
    ["That was me: go on", "I am someone else"],
  ),
  comments: form(
    ({ max_length }) =>
      page(html`<h1>One last step</h1>
        <p><label for="comments">Do you have any comments on the study? You may leave this empty.</label></p>
        <textarea id="comments" name="comments" rows="5" maxlength="${max_length}"></textarea>
        <p>Press “Finish” to complete the study.</p>`),
    ({ comments }) => ({ comments }),
    "Finish",
  ),
};

function wayBack({ code, redirect }) {
  const shown = code ? html`<p>Your code is <b class="code">${code}</b></p>` : "";
  if (redirect)
    return html`${shown}
      <p>In a moment you will be taken back to the site that sent you here.</p>
      <p><a class="jspsych-btn" href="${redirect}">Go back now</a></p>`;
  if (code) return html`${shown}<p>Enter it on the site that sent you here. Then you can close this page.</p>`;
  return html`<p>You can close this page.</p>`;
}

export const endings = {
  finished: (state) =>
    html`<h1>Thank you</h1>
      <p>You have completed the study. Your answers are saved under the ID <b>${state.participant}</b>.</p>
      ${wayBack(state)}`,
  excluded: (state) =>
    html`<h1>The study ends here</h1>
      <p>Some of your answers did not match the instructions, so you cannot go on. Thank you for your time.</p>
      <p>Your answers are saved under the ID <b>${state.participant}</b>.</p>
      ${wayBack(state)}`,
  declined: (state) =>
    html`<h1>You are not taking part</h1>
      <p>Nothing has been saved. Thank you for your time.</p>
      ${wayBack(state)}`,
};
