// Changes an element into another with few edits, so that focus, scrolling, a selection and typed text all stay.

const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;
const isText = (node) => node?.nodeType === Node.TEXT_NODE;
// An option goes by its value, or a choice would change as others come before it.
const kindOf = (element) => `${element.nodeName}#${element.getAttribute(element.nodeName === "OPTION" ? "value" : "id") ?? ""}`;
/** A script owns such an element: it is never added, changed or removed here. */
const isKept = (node) => isElement(node) && node.hasAttribute("data-keep");
// Not by `element.matches`: on a form, a field of that name hides the method.
const isOnce = (element) => element.nodeName === "INPUT" && element.name === "once";

export function morph(old, fresh) {
  // With a new `once`, a second click would count as another form.
  if (isOnce(old) && isOnce(fresh)) return;
  if (isKept(old) || old.isEqualNode(fresh)) return;
  copyAttributes(old, fresh);
  const twins = pairChildren(old, fresh);
  let next = old.firstChild;
  for (const child of [...fresh.childNodes].filter((node) => !isKept(node))) {
    const twin = twins.get(child);
    while (next && (isKept(next) || (twin && !isElement(next)))) next = pass(next);
    if (twin) morph(twin, child);
    if (twin && twin === next) {
      next = next.nextSibling;
    } else if (isText(child) && isText(next)) {
      if (next.data !== child.data) next.data = child.data;
      next = next.nextSibling;
    } else {
      old.insertBefore(twin ?? child, next);
    }
  }
  while (next) next = pass(next);
}

/** Removes a node unless it is kept, and returns the one after it. */
function pass(node) {
  const after = node.nextSibling;
  if (!isKept(node)) node.remove();
  return after;
}

function copyAttributes(old, fresh) {
  if (old.nodeName === "DETAILS") fresh.open = old.open;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}

/** For each fresh child, the next old one of its kind. Old children that are left over are removed. */
function pairChildren(old, fresh) {
  const [waiting, twins] = [new Map(), new Map()];
  for (const child of [...old.children].filter((node) => !isKept(node))) {
    if (!waiting.has(kindOf(child))) waiting.set(kindOf(child), []);
    waiting.get(kindOf(child)).push(child);
  }
  for (const child of fresh.children) if (!isKept(child)) twins.set(child, waiting.get(kindOf(child))?.shift());
  for (const child of [...waiting.values()].flat()) child.remove();
  return twins;
}
