// Making elements, and wording numbers and times. Strings only ever become text nodes.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Makes the children of `parent` equal to `wanted`, keeping the nodes that are there, so that
// focus, a selection or a click in progress survives.
export function update(parent, wanted) {
  wanted.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (!old.tagName || old.tagName !== node.tagName) old.replaceWith(node);
    else {
      for (const { name, value } of node.attributes) old.setAttribute(name, value);
      update(old, [...node.childNodes]);
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

export const figure = (name, value, bad = false) =>
  html("div", { class: bad ? "bad" : "" }, html("dt", {}, name), html("dd", {}, value));

// With enough digits to tell apart values that are `resolution` apart.
export function number(value, resolution = Math.abs(value) / 100) {
  if (!Number.isFinite(value)) return "–";
  const digits = Math.ceil(Math.log10(Math.abs(value) / resolution)) + 1;
  const size = Math.abs(value);
  return value.toLocaleString(undefined, {
    maximumSignificantDigits: Math.min(Math.max(digits || 1, 1), 15),
    notation: size >= 1e15 || (size && size < 1e-4) ? "scientific" : size >= 1e5 ? "compact" : "standard",
  });
}

export const count = (value) => value.toLocaleString();
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

// [date, time of day]. A time with a zone is shown on the viewer's clock, and others as written.
export function clock(text) {
  if (!/T.*(Z|[+-]\d\d:\d\d)$/.test(text)) return text.split("T");
  const time = new Date(text);
  const local = new Date(time - time.getTimezoneOffset() * 60000);
  return local.toISOString().replace(/(\.000)?Z/, "").split("T");
}

export const moment = (text) => clock(text).join(" ");

// "14:05:09" today, and with its date otherwise.
export function briefMoment(text) {
  const [date, time] = clock(text);
  return time && date === clock(new Date().toISOString())[0] ? time.slice(0, 8) : moment(text);
}
