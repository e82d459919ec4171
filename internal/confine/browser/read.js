// Runs in a world of its own, where the page's scripts cannot have replaced what it calls.
(maxBytes) => {
  const shadowRoots = [];
  const visit = (root) => {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) {
        shadowRoots.push(element.shadowRoot);
        visit(element.shadowRoot);
      }
      // What scripts have put into a form is in no attribute yet.
      if (element.matches("input:not([type=file])")) {
        element.setAttribute("value", element.value);
        element.toggleAttribute("checked", element.checked);
      } else if (element.matches("option")) {
        element.toggleAttribute("selected", element.selected);
      } else if (element.matches("noscript, script, svg path")) {
        element.remove();
      }
    }
  };
  visit(document);
  const html = document.documentElement?.getHTML({ shadowRoots }) ?? "";
  return {
    url: location.href,
    status: performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0,
    type: document.contentType,
    html: html.slice(0, maxBytes + 1).toWellFormed(),
  };
}
