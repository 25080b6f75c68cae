// The timeline: show the screen that the server names, save the answer, and only then move on.
// The participant's ID is kept in the address, so a reload asks the server where they were.

import { get, loadMedia, notify, post, unless } from "./api.js";
import { endings, page, shared } from "./screens.js";

const display = document.getElementById("study");
const jsPsych = initJsPsych({ display_element: display, show_progress_bar: true, auto_update_progress_bar: false });
const { name, consent } = await get("study");
const { screens } = await import(`./${name}.js`);
const linkedId = new URLSearchParams(location.search).get("participant")?.trim();
let state;

const resume = (participant) => post("state", { participant });

async function enrol(participant) {
  const first = await unless(409, post("enrol", { participant, consented: Boolean(consent) }));
  return first ?? { kind: "taken", participant };
}

const identify = () => (linkedId ? enrol(linkedId) : { kind: "identify" });

const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => byte.toString(16).padStart(2, "0")).join("");

const beforeEnrolment = {
  consent: ({ response }) => (response === 0 ? identify() : { kind: "declined" }),
  identify: ({ response }) => enrol(response.participant.replace(/\p{Cc}/gu, " ").trim() || randomId()),
  taken: ({ response }) => (response === 0 ? resume(state.participant) : { kind: "identify" }),
};

const save = (screen, data) =>
  post("answer", {
    participant: state.participant,
    step: state.step,
    answer: screen.answer?.(data) ?? {},
    rt_ms: data.rt,
  });

async function enter(next) {
  if (next.step !== undefined) {
    const address = new URL(location);
    address.searchParams.set("participant", next.participant);
    history.replaceState(null, "", address);
  }
  if (next.has_media) {
    next.media = await unless(404, loadMedia(next));
    if (!next.media) return enter(await resume(next.participant)); // another tab has moved on
  }
  if (state?.media) URL.revokeObjectURL(state.media);
  state = next;
}

function node([kind, screen]) {
  const parameters = Object.entries(screen.parameters).map(([key, value]) => [
    key,
    () => {
      const given = value(state);
      return given instanceof String ? String(given) : given;
    },
  ]);
  const trial = {
    type: screen.type,
    ...Object.fromEntries(parameters),
    on_load: () => {
      display.dataset.screen = kind;
      display.dataset.step = state.step ?? "";
      display.scrollTop = 0;
      jsPsych.progressBar.progress = state.step / state.n_steps || 0;
      screen.onLoad?.(display);
    },
    on_finish: async (data) => {
      delete display.dataset.screen;
      jsPsych.getDisplayElement().replaceChildren();
      await enter(await (beforeEnrolment[kind]?.(data) ?? save(screen, data)));
    },
  };
  return { timeline: [trial], conditional_function: () => state.kind === kind };
}

try {
  const known = linkedId && (await unless(404, resume(linkedId)));
  await enter(known || (consent ? { kind: "consent", consent } : await identify()));
  const timeline = Object.entries({ ...shared, ...screens }).map(node);
  await jsPsych.run([{ timeline, loop_function: () => !(state.kind in endings) }]);
  jsPsych.progressBar.progress = 1;
  jsPsych.getDisplayElement().innerHTML = page(endings[state.kind](state));
  display.dataset.screen = state.kind;
} catch (error) {
  notify(`The study cannot go on: ${error.message} Your earlier answers are saved. Try reloading the page.`);
  throw error;
}
