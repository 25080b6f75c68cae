const each = (selector, act) => document.querySelectorAll(selector).forEach(act);
const unfoldAll = () => each("details", (part) => (part.open = true));
document.querySelector("#unfold").onclick = unfoldAll;
addEventListener("beforeprint", unfoldAll);

// Not every browser unfolds the target of a link.
function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  target?.closest("details")?.setAttribute("open", "");
  target?.scrollIntoView();
}
each("a[href^='#']", (link) => (link.onclick = () => reveal(link.hash)));
reveal(location.hash);

// Taking addresses from the pictures keeps second copies out of the file.
each("a.chart", (link) => (link.href = link.closest("figure").querySelector("img").src));
each("video", (video) => (video.poster = video.nextElementSibling.src));
each("button.fit", (button) => {
  button.onclick = () => {
    button.textContent = button.closest("figure").classList.toggle("fitted") ? "Enlarge" : "Fit to the screen";
  };
});

if (!matchMedia("(prefers-reduced-motion: reduce)").matches) {
  const watcher = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) isIntersecting ? target.play().catch(() => {}) : target.pause();
  });
  each("video", (video) => watcher.observe(video));
}
