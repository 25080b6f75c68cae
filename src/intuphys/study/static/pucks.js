// Screens of the puck-world study (Ullman, Stuhlmüller, Goodman and Tenenbaum 2014).

import { ask } from "./api.js";
import { html } from "./html.js";
import { count, form, instructionsOr, options, page, reading } from "./screens.js";

const SECTIONS = {
  mass: { title: "How massive are the pucks?", shape: "puck" },
  friction: { title: "How rough are the patches?", shape: "patch" },
  pairwise: { title: "Do the pucks attract or repel each other?", shape: "puck" },
  global: { title: "Does a force push all pucks in one direction?" },
};
const LABELS = { weak: "a little rough", strong: "very rough", none: "no force", cant_tell: "can't tell" };

const swatch = (shape, color) => html`<span class="swatch ${shape} ${color}"></span>`;
const named = (shape, color) => html`<span class="named">${swatch(shape, color)} ${color}</span>`;

const instructions = ({ n_videos }) =>
  html`<h1>What are the laws of this world?</h1>
    <p>
      You will watch ${count(n_videos, "short video")} of pucks that move like hockey pucks over a smooth white
      table top, seen from above. Treat each video as a world of its own. Your task is to work out the physics of
      that world.
    </p>
    <ul>
      <li>
        <b>Pucks</b> are ${named("puck", "red")}, ${named("puck", "blue")} or
        ${named("puck", "yellow")}. They can be light, medium or heavy.
      </li>
      <li>
        <b>Patches</b> on the table are ${named("patch", "brown")}, ${named("patch", "green")} or
        ${named("patch", "purple")}. They can be smooth, a little rough or very rough. Rough patches slow
        pucks down.
      </li>
      <li>Pucks can <b>attract or repel</b> each other from a distance, like magnets, or do neither.</li>
      <li>A <b>global force</b>, like a wind, can push all pucks up, down, left or right.</li>
    </ul>
    <p>
      Within one video, things of the same colour have the same properties. In the next video they may have other
      properties.
    </p>
    <p>
      You can watch each video again while you answer. If a question is about a colour or a pair that does not
      appear, answer “can't tell”.
    </p>`;

function ratingRow(name, item, answers) {
  const { shape } = SECTIONS[name];
  const colors = shape ? item.split("-") : [];
  const labels = Object.fromEntries(answers.map((answer) => [answer, LABELS[answer] ?? answer]));
  const label = colors.join(" and ") || "all pucks";
  return html`<div class="rating ${name}" role="radiogroup" aria-label="${SECTIONS[name].title} ${label}">
    <span>${colors.map((color) => swatch(shape, color))} ${label}</span>
    <div>${options(`${name}/${item}`, labels)}</div>
  </div>`;
}

let views = 0;

// The questions open once the video has been watched to its end. The server keeps the count through a reload.
function controlPlayback(display, { participant, step, views: earlier }) {
  const [video, play, hint, ratings, submit] = ["video", "#play", "#hint", "fieldset", "[type=submit]"].map(
    (selector) => display.querySelector(selector),
  );
  const offer = () => {
    play.disabled = false;
    play.textContent = views ? "Watch again" : "Play";
    hint.textContent = views ? "Answer every question, then press “Continue”." : "Watch the whole video first.";
    ratings.disabled = submit.disabled = !views;
  };
  views = earlier;
  offer();
  video.oncontextmenu = () => false;
  video.onpause = offer;
  video.onended = () => {
    views += 1;
    offer();
    ask("viewed", { participant, step, views });
  };
  play.onclick = () => {
    play.disabled = true;
    video.currentTime = 0;
    video.play().catch(() => (play.disabled = false));
  };
  video.onerror = () => {
    video.onpause = null;
    hint.textContent = "The video could not be played. If this happens again, open your link in another browser.";
    Object.assign(play, { textContent: "Try again", disabled: false, onclick: () => location.reload() });
  };
}

// A video that runs to its end in a hidden tab was not watched.
document.addEventListener("visibilitychange", () => document.hidden && document.querySelector("video")?.pause());

function nested(fields) {
  const ratings = {};
  for (const [key, answer] of Object.entries(fields)) {
    const [name, item] = key.split("/");
    ratings[name] = { ...ratings[name], [item]: answer };
  }
  return ratings;
}

export const screens = {
  instructions: reading(
    (state) =>
      html`${instructionsOr(state, instructions(state))}
        <p>Next come a few questions on these instructions. You must get them all right to take part.</p>`,
  ),
  comprehension: form(
    (state) =>
      page(html`<h1>Check your understanding</h1>
        <p>You have one try, and every answer must be right.</p>
        <details>
          <summary>Read the instructions again</summary>
          ${instructionsOr(state, instructions(state))}
        </details>
        ${state.questions.map(
          ({ name, text, choices }) =>
            html`<fieldset class="question">
              <legend>${text}</legend>
              ${options(name, choices)}
            </fieldset>`,
        )}`),
    (choices) => ({ choices }),
  ),
  video: {
    ...form(
      ({ trial, n_trials, media, questions }) =>
        html`<div class="video-trial">
          <div class="player">
            <video src="${media}" width="640" height="480" muted playsinline disablepictureinpicture></video>
            <div>
              <p class="status"><b>Video ${trial} of ${n_trials}.</b> <span id="hint" role="status"></span></p>
              <button type="button" id="play" class="jspsych-btn"></button>
            </div>
          </div>
          <fieldset>
            <p class="status">If a colour or a pair is not in the video, answer “can't tell”.</p>
            ${Object.entries(questions).map(
              ([name, items]) =>
                html`<h2>${SECTIONS[name].title}</h2>
                  ${Object.entries(items).map(([item, answers]) => ratingRow(name, item, answers))}`,
            )}
          </fieldset>
        </div>`,
      (fields) => ({ views, ratings: nested(fields) }),
    ),
    onLoad: controlPlayback,
  },
};
