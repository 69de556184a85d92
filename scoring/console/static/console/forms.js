// What every form of the console shares. The server also refuses to act twice, so a form is safe without this script.

const RESEND_AFTER_MS = 10_000; // the user may have stopped the page, and must be able to try again
let sentAt = -Infinity;
let checked;

addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post" || event.defaultPrevented || form === checked) return;
  const question = submitter?.dataset.confirm ?? form.dataset.confirm;
  if (performance.now() - sentAt < RESEND_AFTER_MS || (question && !confirm(question))) return event.preventDefault();
  sentAt = performance.now();
  if (!form.querySelector("[type=file]")) return;

  // The server cannot keep a file through a new login, and a microphone's recording exists only in this page.
  event.preventDefault();
  if (await renewToken(form)) {
    checked = form;
    form.requestSubmit(submitter);
    checked = undefined;
  } else {
    sentAt = -Infinity;
    form.querySelector(".logged-out")?.remove();
    form.prepend(document.getElementById("logged-out").content.cloneNode(true));
  }
});

/** Whether the user is still logged in. A login in another tab changes the cookie, and then the form needs a new token. */
async function renewToken(form) {
  const answer = await fetch(location.href).catch(() => null);
  if (!answer || answer.url.includes("/admin/login/")) return false;
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (csrfCookie() !== cookieAtLoad) form.elements.csrfmiddlewaretoken.value = page.querySelector("[name=csrfmiddlewaretoken]").value;
  return true;
}

const csrfCookie = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
const cookieAtLoad = csrfCookie();

// Reloading the page that answered a form then fetches it, where the browser would offer to send the form again.
history.replaceState(history.state, "");

addEventListener("pageshow", () => (sentAt = -Infinity));

// The second click of a double click can land on the page that the first one opened.
addEventListener("click", (event) => event.detail > 1 && event.target.closest("form[method=post] button:not([type=button])") && event.preventDefault());
