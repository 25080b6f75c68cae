// A template tag that escapes every value put into it, unless that value came from the tag itself.

class Markup extends String {}

const escaped = (value) => {
  if (Array.isArray(value)) return value.map(escaped).join("");
  if (value instanceof Markup) return value;
  return String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
};

export const html = (parts, ...values) => new Markup(String.raw({ raw: parts }, ...values.map(escaped)));

export const trusted = (text) => new Markup(text);
