// Builds elements, and updates them in place. Names only ever go into text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

// Gives `shown` the children `wanted`, changing only what differs, so that the focus and the reader's place stay.
// Selected text is about to be copied, so it is left as it is. Returns whether everything is now up to date.
export function update(shown, wanted) {
  const spare = new Map();
  for (const node of [...shown.childNodes].reverse()) {
    if (!spare.has(keyOf(node))) spare.set(keyOf(node), []);
    spare.get(keyOf(node)).push(node);
  }
  let whole = true;
  const nodes = [...wanted].map((fresh) => {
    const node = spare.get(keyOf(fresh))?.pop();
    if (node && !node.isEqualNode(fresh)) whole = updateNode(node, fresh) && whole;
    return node ?? fresh;
  });
  for (const node of [...spare.values()].flat()) {
    if (isSelected(node)) whole = false;
    else node.remove();
  }
  const kept = new Set(nodes);
  let next = shown.firstChild;
  for (const node of nodes) {
    while (next && !kept.has(next)) next = next.nextSibling;
    if (node === next) next = next.nextSibling;
    else shown.insertBefore(node, next);
  }
  return whole;
}

function updateNode(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (isSelected(node)) return false;
    node.data = fresh.data;
    return true;
  }
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  return update(node, fresh.childNodes);
}
