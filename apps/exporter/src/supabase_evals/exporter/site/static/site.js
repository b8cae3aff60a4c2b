// Every page is complete without this file. It adds the theme switch and the filters.
const root = document.documentElement;

try {
  root.dataset.theme = localStorage.getItem("theme") ?? "";
} catch {
  // Some browsers keep no storage for pages opened from disk.
}

function offerThemes(button) {
  const isDark = () =>
    root.dataset.theme
      ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
  const label = () => (button.textContent = isDark() ? "Light" : "Dark");
  button.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    label();
    try {
      localStorage.setItem("theme", root.dataset.theme);
    } catch {
      // The choice then lasts for this page only.
    }
  });
  label();
  button.hidden = false;
}

function offerFilters(form) {
  const selects = [...form.querySelectorAll("select")];
  const rows = [...document.querySelectorAll("tr[data-tags]")];
  const apply = () => {
    const chosen = selects.filter((select) => select.value);
    for (const row of rows) {
      const tags = JSON.parse(row.dataset.tags);
      row.hidden = !chosen.every((select) => tags[select.name].includes(select.value));
    }
    for (const suite of document.querySelectorAll(".suite")) {
      suite.hidden = !suite.querySelector("tr[data-tags]:not([hidden])");
      // The totals are of every eval.
      suite.querySelector("tfoot").hidden = chosen.length > 0;
    }
    const shown = rows.filter((row) => !row.hidden).length;
    form.querySelector("output").value = chosen.length ? `${shown} of ${rows.length} evals` : "";
    return new URLSearchParams(chosen.map((select) => [select.name, select.value]));
  };
  const linked = new URLSearchParams(location.hash.slice(1));
  for (const select of selects) {
    select.value = linked.get(select.name) ?? "";
    if (select.selectedIndex < 0) select.value = "";
  }
  form.addEventListener("change", () => history.replaceState(null, "", `#${apply()}`));
  apply();
  form.hidden = false;
}

addEventListener("DOMContentLoaded", () => {
  offerThemes(document.querySelector("#theme"));
  document.querySelectorAll("form.filters").forEach(offerFilters);
});
