// Elements are made one by one, and text only ever becomes a text node.

const HTML = "http://www.w3.org/1999/xhtml";
const MATHML = "http://www.w3.org/1998/Math/MathML";

export const byId = (id) => document.getElementById(id);

/** An attribute or a child that is `false`, `null` or `undefined` is left out. */
export const h = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (isGiven(child)) element.append(child);
  return element;
}

const isGiven = (value) => value !== false && value !== null && value !== undefined;

/** The server's nodes: each is text, or `[tag, attributes, ...children]`. */
export function build(nodes, namespace = HTML) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    const own = node[0] === "math" ? MATHML : namespace;
    return filled(document.createElementNS(own, node[0]), node[1], build(node.slice(2), own));
  });
}
