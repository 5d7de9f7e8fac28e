// Runs in each page before the page's own scripts. visit.py calls what it leaves in __wrapsmith.
(() => {
  // A longer timer is a banner or a logout, not results on their way.
  const LONGEST_TIMER_MS = 2500;
  // A timer set by a timer, and so on this often, is a loop.
  const DEEPEST_TIMER = 3;
  const SEARCHES = /search|find|\bgo\b|submit|such|cherch|busca|cerca|zoek|szukaj|поиск|найти|検索|搜索/i;
  const DOES_OTHER = /clear|reset|close|cancel|menu|cart|basket|buy|\border|\badd|log.?in|sign|subscri|delete|remove|voice|^[×✕x]$/i;

  const pending = new Set();
  let running = { callback: null, depth: 0 };
  let changes = 0;

  for (const name of ["setTimeout", "setInterval"]) {
    const set = window[name].bind(window);
    window[name] = (callback, delay, ...rest) => {
      if (typeof callback !== "function") return set(callback, delay, ...rest);
      const timer = { callback, depth: running.depth + 1 };
      const id = set(() => {
        const outer = running;
        pending.delete(id);
        running = timer;
        try {
          callback.apply(window, rest);
        } finally {
          running = outer;
        }
      }, delay);
      const loops = callback === running.callback || timer.depth > DEEPEST_TIMER;
      if (!loops && !(delay > LONGEST_TIMER_MS)) pending.add(id);
      return id;
    };
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    const clear = window[name].bind(window);
    window[name] = (id) => {
      pending.delete(id);
      clear(id);
    };
  }
  new MutationObserver(() => changes++).observe(document, {
    childList: true,
    characterData: true,
    subtree: true,
  });

  const labels = (button) =>
    [button.innerText, button.value, button.id, button.className, button.title, button.ariaLabel]
      .filter((label) => typeof label === "string")
      .map((label) => label.trim());
  const says = (pattern, button) => labels(button).some((label) => pattern.test(label));

  window.__wrapsmith = {
    activity: () => [pending.size, changes],

    // Enough to tell whether a key press did anything, and blind to a ticking clock.
    outline: () => [
      location.href,
      document.getElementsByTagName("*").length,
      document.documentElement.innerText?.length,
    ],

    // Many sites fold the box away behind an icon.
    reveal(box) {
      for (let element = box; element; element = element.parentElement) {
        const { display, visibility } = getComputedStyle(element);
        if (display === "none") element.style.setProperty("display", "block", "important");
        if (visibility === "hidden") element.style.setProperty("visibility", "visible", "important");
      }
    },

    pressButtonBeside(box) {
      let around = box.parentElement;
      for (let level = 0; around && level < 3; level++, around = around.parentElement) {
        const buttons = [
          ...around.querySelectorAll(
            "button, [role=button], [onclick], input:is([type=submit], [type=button], [type=image])",
          ),
        ].filter((button) => button !== box && button.form == box.form && !says(DOES_OTHER, button));
        const button =
          buttons.find((button) => says(SEARCHES, button)) ?? (buttons.length === 1 && buttons[0]);
        if (button) return button.click();
      }
    },
  };
})();
