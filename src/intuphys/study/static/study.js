// The timeline: show the screen that the server names, save the answer, and only then move on.
// The participant's ID is kept in the address, so a reload asks the server where they were.

import { ask, download, notify, pause } from "./api.js";
import { conditions, startConditions } from "./input.js";
import { endings, page, shared } from "./screens.js";

const REDIRECT_MS = 4000;

// jsPsych needs this, and Safari has had it only since 15.4.
if (!Object.hasOwn) Object.hasOwn = (object, key) => Object.prototype.hasOwnProperty.call(object, key);

const display = document.getElementById("study");
const jsPsych = initJsPsych({
  display_element: display,
  show_progress_bar: true,
  auto_update_progress_bar: false,
  message_progress_bar: "Progress",
});
const downloads = new Map();
let study, state, resumedStep;

// Shown between screens, if the wait is long enough to notice.
function showWaiting(text, share) {
  const waiting = document.getElementById("waiting");
  const bar = waiting.querySelector("progress");
  waiting.hidden = !text;
  waiting.querySelector("span").textContent = text;
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
}

// The ID last used in this browser. Storage throws where a browser forbids it, which must not end the study.
function remembered(participant) {
  const key = `intuphys ${study.name} ${location.pathname}`;
  try {
    if (participant) localStorage.setItem(key, participant);
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

async function resume(participant, expected) {
  const known = await ask("state", { participant }, expected);
  resumedStep = known?.step;
  return known;
}

function enrol(participant) {
  const link = Object.fromEntries(new URLSearchParams(location.search));
  return ask("enrol", { participant, consented: Boolean(study.pages.consent), link }, 409);
}

// An ID that was not typed is this person's, even if the answer to their first request got lost.
const enrolOrResume = async (participant) => (await enrol(participant)) ?? resume(participant);
const identify = () => (study.linked_id ? enrolOrResume(study.linked_id) : { kind: "identify" });
const welcome = () => (study.pages.consent ? { kind: "consent" } : identify());

const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => byte.toString(16).padStart(2, "0")).join("");

// A lab's computer may serve one person after another, so only a link resumes without asking.
async function firstState() {
  if (study.linked_id) return (await resume(study.linked_id, 404)) ?? welcome();
  const participant = remembered();
  return participant && (await ask("state", { participant }, 404)) ? { kind: "returning", participant } : welcome();
}

const beforeEnrolment = {
  consent: ({ response }) => (response === 0 ? identify() : { kind: "declined", ...study.declined }),
  identify: async ({ response }) => {
    const participant = response.participant.replace(/\p{Cc}/gu, " ").trim();
    if (!participant) return enrolOrResume(randomId());
    return (await enrol(participant)) ?? { kind: "taken", participant };
  },
  taken: ({ response }) => (response === 0 ? resume(state.participant) : { kind: "identify" }),
  returning: ({ response }) => (response === 0 ? resume(state.participant) : welcome()),
};

const save = (screen, data) =>
  ask("answer", {
    participant: state.participant,
    step: state.step,
    answer: screen.answer?.(data, state) ?? {},
    rt_ms: data.rt,
    conditions: { ...conditions(), resumed: state.step === resumedStep },
  });

function startDownload(participant, step) {
  if (!downloads.has(step)) downloads.set(step, download(participant, step));
  return downloads.get(step);
}

async function enter(next, failed = false) {
  if (next.step !== undefined && state?.step === undefined) {
    const address = new URL(location);
    address.searchParams.set("participant", next.participant);
    history.replaceState(null, "", address);
    remembered(next.participant);
  }
  if (next.media_steps?.includes(next.step)) {
    const thing = next.kind === "video" ? "video" : "picture";
    const text = failed ? `The ${thing} did not load. Trying again…` : `Loading the ${thing}…`;
    const loading = startDownload(next.participant, next.step);
    showWaiting(text);
    loading.onProgress = (share) => showWaiting(text, share);
    next.media = await loading.address;
    downloads.delete(next.step);
    if (!next.media) {
      await pause();
      return enter(await ask("state", { participant: next.participant }), true); // another tab may have moved on
    }
  }
  next.media_steps?.filter((step) => step > next.step).forEach((step) => startDownload(next.participant, step));
  if (state?.media) URL.revokeObjectURL(state.media);
  state = { ...next, pages: study.pages };
  showWaiting("");
}

function node([kind, screen]) {
  const plain = (given) => (given instanceof String ? String(given) : given);
  const parameters = Object.entries(screen.parameters).map(([key, value]) => [key, () => plain(value(state))]);
  const trial = {
    ...screen.plugin,
    ...Object.fromEntries(parameters),
    on_load: () => {
      display.dataset.screen = kind;
      display.dataset.step = state.step ?? "";
      display.scrollTop = 0;
      jsPsych.progressBar.progress = state.step / state.n_steps || 0;
      startConditions();
      screen.onLoad?.(display, state);
    },
    on_finish: async (data) => {
      delete display.dataset.screen;
      jsPsych.getDisplayElement().replaceChildren();
      showWaiting("One moment…");
      await enter(await (beforeEnrolment[kind]?.(data) ?? save(screen, data)));
    },
  };
  return { timeline: [trial], conditional_function: () => state.kind === kind };
}

async function run() {
  study = await ask(`study${location.search}`);
  const { screens } = await import(`./${study.name}.js`);
  await enter(await firstState());
  const timeline = Object.entries({ ...shared, ...screens }).map(node);
  await jsPsych.run([{ timeline, loop_function: () => !(state.kind in endings) }]);
  jsPsych.progressBar.progress = 1;
  jsPsych.getDisplayElement().innerHTML = page(endings[state.kind](state));
  display.dataset.screen = state.kind;
  if (state.redirect) setTimeout(() => location.assign(state.redirect), REDIRECT_MS);
}

run().catch((error) => {
  showWaiting("");
  notify(`The study cannot go on: ${error.message} Any earlier answers are saved. Try reloading the page.`);
  throw error;
});
