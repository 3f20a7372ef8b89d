// Lists what is wrong with the open page. Text that can be scrolled to is not clipped.
() => {
  const faults = [];
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.push(`page overflows: ${root.scrollWidth} px`);

  const tags = "a b br circle div figure g h1 h2 h3 h4 header i li nav p section small span svg "
    + "table tbody td text th thead tr u ul";
  for (const element of document.body.querySelectorAll("*")) {
    const isActive = element.getAttributeNames().some(name => /^(on|src)/.test(name));
    if (isActive || !tags.split(" ").includes(element.localName))
      faults.push(`markup: ${element.outerHTML.slice(0, 80)}`);
  }

  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode, range = document.createRange();
    range.selectNodeContents(node);
    const text = range.getBoundingClientRect();
    if (!node.data.trim() || !text.width) continue;
    for (let parent = node.parentElement; parent !== root; parent = parent.parentElement) {
      const style = getComputedStyle(parent), box = parent.getBoundingClientRect();
      if (style.overflowX === "auto") break;
      const isOutAcross = text.left < box.left - 1 || text.right > box.right + 1;
      const isOutDown = text.top < box.top - 1 || text.bottom > box.bottom + 1;
      if (isOutAcross || (isOutDown && style.overflowY !== "visible"))
        faults.push(`clipped: ${node.data.slice(0, 60)}`);
    }
  }
  return faults;
}
