// Screens that both studies share. A screen has a jsPsych plugin `type`, functions that give the
// plugin's parameters from the state, and `answer`, which turns jsPsych's data into what is saved.

import { html, trusted } from "./html.js";

export const page = (content) => html`<div class="page">${content}</div>`;

export const reading = (content, choices = ["Continue"]) => ({
  type: jsPsychHtmlButtonResponse,
  parameters: { stimulus: (state) => page(content(state)), choices: () => choices },
});

export const form = (content, answer, button = "Continue") => ({
  type: jsPsychSurveyHtmlForm,
  parameters: { html: content, button_label: () => button },
  answer: ({ response }) => answer(response),
});

export const options = (name, labels) =>
  Object.entries(labels).map(
    ([value, label]) =>
      html`<label><input type="radio" name="${name}" value="${value}" required /> ${label}</label>`,
  );

export const shared = {
  consent: reading(({ consent }) => trusted(consent), ["I agree to take part", "I do not agree"]),
  identify: form(
    () =>
      page(html`<h1>Welcome</h1>
        <p>
          <label for="participant">Enter your participant ID. If you were given none, leave this empty.</label>
        </p>
        <p><input id="participant" name="participant" type="text" maxlength="100" /></p>`),
    (fields) => fields,
  ),
  taken: reading(
    ({ participant }) =>
      html`<h1>This ID is in use</h1>
        <p>The study has already been started with the ID <b>${participant}</b>.</p>`,
    ["That was me: go on", "Enter another ID"],
  ),
  comments: form(
    ({ max_length }) =>
      page(html`<h1>That was the last trial</h1>
        <p><label for="comments">Do you have any comments on the study? This is optional.</label></p>
        <textarea id="comments" name="comments" rows="5" maxlength="${max_length}"></textarea>`),
    ({ comments }) => ({ comments: comments.toWellFormed() }),
    "Finish",
  ),
};

export const endings = {
  finished: ({ participant }) =>
    html`<h1>Thank you</h1>
      <p>Your answers are saved under the ID <b>${participant}</b>. You can close this page.</p>`,
  excluded: ({ participant }) =>
    html`<h1>The study ends here</h1>
      <p>Some of your answers did not match the instructions, so you cannot go on. Thank you for your time.</p>
      <p>Your ID is <b>${participant}</b>.</p>`,
  declined: () =>
    html`<h1>You are not taking part</h1>
      <p>Nothing has been saved. You can close this page.</p>`,
};
