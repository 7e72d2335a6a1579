"use strict";

function addTips() {
  const tip = document.querySelector(".tip");
  const texts = new Map();
  // A browser's own tooltips are slow to appear, and never do on a touch screen.
  for (const title of document.querySelectorAll("svg title")) {
    texts.set(title.parentNode, title.textContent);
    title.remove();
  }
  // Lines are thin, so the points around the pointer count too.
  const around = [[0, 0], [0, -2], [0, 2], [-2, 0], [2, 0], [0, -4], [0, 4], [-4, 0], [4, 0]];
  let hovered;

  function near(event) {
    for (const [dx, dy] of around) {
      const element = document.elementFromPoint(event.clientX + dx, event.clientY + dy);
      const found = [element, element?.parentNode].find((each) => texts.has(each));
      if (found) return found;
    }
  }

  function show(event) {
    hovered?.classList.remove("hovered");
    hovered = event.type === "scroll" ? undefined : near(event);
    tip.hidden = !hovered;
    if (!hovered) return;
    hovered.classList.add("hovered");
    tip.textContent = texts.get(hovered);
    const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
    const above = event.clientY - tip.offsetHeight - 12;
    tip.style.left = `${Math.min(event.clientX + 12, room)}px`;
    tip.style.top = `${above > 0 ? above : event.clientY + 20}px`;
  }

  for (const type of ["pointermove", "pointerdown", "scroll"]) addEventListener(type, show, true);
}

function addZoom(viewer) {
  const canvas = viewer.querySelector(".canvas");
  const pictures = [...canvas.children];
  const removed = viewer.querySelector("input");
  const shown = () => pictures[removed?.checked ? 1 : 0];
  const natural = (side) => shown()[side].baseVal.value;
  const fitting = (height) => Math.min((canvas.clientWidth - 2) / natural("width"), (height - 17) / natural("height"));
  let scale;

  function draw(next) {
    scale = next;
    shown().style.width = `${scale * natural("width")}px`;
  }

  // The frame takes its height from this view and keeps it, so that zooming does not move the page.
  function start() {
    canvas.style.height = "";
    // A picture scrolls rather than start too small to read, unless it is far too large anyway.
    const least = Math.min(0.7, Math.max(canvas.clientWidth - 2, 700) / natural("width"));
    draw(Math.min(Math.max(fitting(0.85 * innerHeight), least), 1.4));
    canvas.style.height = `${canvas.offsetHeight}px`;
  }

  function zoom(factor, x, y) {
    const before = shown().getBoundingClientRect();
    draw(Math.min(Math.max(scale * factor, 0.05), 12));
    const after = shown().getBoundingClientRect();
    const grown = after.width / before.width;
    canvas.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
  }

  for (const button of viewer.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const { left, top, width, height } = canvas.getBoundingClientRect();
      if (button.value) zoom(Number(button.value), left + width / 2, top + height / 2);
      else draw(fitting(canvas.offsetHeight));
    });
  }
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-Math.max(Math.min(event.deltaY, 30), -30) / 120), event.clientX, event.clientY);
  }, { passive: false });
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1) canvas.scrollBy(-event.movementX, -event.movementY);
  });

  removed?.addEventListener("change", start);
  let width;
  new ResizeObserver(() => {
    if (width !== viewer.clientWidth) requestAnimationFrame(start);
    width = viewer.clientWidth;
  }).observe(viewer);
}

addTips();
document.querySelectorAll(".viewer").forEach(addZoom);
