// Screens of the puck-world study (Ullman, Stuhlmüller, Goodman and Tenenbaum 2014).

import { html } from "./html.js";
import { form, options, page, reading } from "./screens.js";

const SECTIONS = {
  mass: { title: "How massive are the pucks?", shape: "puck" },
  friction: { title: "How rough are the patches?", shape: "patch" },
  pairwise: { title: "Do the pucks attract or repel each other?", shape: "puck" },
  global: { title: "Does a force push all pucks in one direction?" },
};
const LABELS = { weak: "a little rough", strong: "very rough", none: "no force", cant_tell: "can't tell" };

const swatch = (shape, color) => html`<span class="swatch ${shape} ${color}"></span>`;

const instructions = (nVideos) =>
  html`<p>
      You will watch ${nVideos} short ${nVideos === 1 ? "video" : "videos"} of pucks that move like hockey pucks
      over a smooth white table top, seen from above. Each video comes from a different world, and your task is to
      work out the physics of that world.
    </p>
    <ul>
      <li>
        <b>Pucks</b> are ${swatch("puck", "red")} red, ${swatch("puck", "blue")} blue or
        ${swatch("puck", "yellow")} yellow. They can be light, medium or heavy.
      </li>
      <li>
        <b>Patches</b> on the table are ${swatch("patch", "brown")} brown, ${swatch("patch", "green")} green or
        ${swatch("patch", "purple")} purple. They can be smooth, a little rough or very rough. Rough patches slow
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

// The questions open once the video has been watched to its end.
function controlPlayback(display) {
  const [video, play, ratings, submit] = ["video", "#play", "fieldset", "[type=submit]"].map((selector) =>
    display.querySelector(selector),
  );
  views = 0;
  submit.disabled = true;
  video.oncontextmenu = () => false;
  video.onpause = () => (play.disabled = false);
  video.onended = () => {
    views += 1;
    play.textContent = "Watch again";
    ratings.disabled = submit.disabled = false;
  };
  play.onclick = () => {
    play.disabled = true;
    video.currentTime = 0;
    video.play().catch(() => (play.disabled = false));
  };
  video.onerror = () => (play.textContent = "This browser cannot play the video");
}

function nested(fields) {
  const ratings = {};
  for (const [key, answer] of Object.entries(fields)) {
    const [name, item] = key.split("/");
    (ratings[name] ??= {})[item] = answer;
  }
  return ratings;
}

export const screens = {
  instructions: reading(
    ({ n_videos }) =>
      html`<h1>What are the laws of this world?</h1>
        ${instructions(n_videos)}
        <p>Next come a few questions on these instructions. You must get them all right to take part.</p>`,
  ),
  comprehension: form(
    ({ n_videos, questions }) =>
      page(html`<h1>Check your understanding</h1>
        <details>
          <summary>Read the instructions again</summary>
          ${instructions(n_videos)}
        </details>
        ${questions.map(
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
            <p class="status">Video ${trial} of ${n_trials}</p>
            <video src="${media}" muted playsinline disablepictureinpicture></video>
            <button type="button" id="play" class="jspsych-btn">Play</button>
          </div>
          <fieldset disabled>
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
