// The token follows the link's #, which a browser never sends. Post it, and clear the address bar.
function signIn() {
  const token = location.hash.slice(1);
  if (!token) return;
  history.replaceState(null, "", location.pathname);
  const form = document.getElementById("sign-in");
  form.hidden = true;
  form.elements.link.value = token;
  form.submit();
}

// The Back button may bring this page back as it was left.
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("hashchange", signIn);
signIn();
