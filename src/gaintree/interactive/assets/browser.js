// The door for a page of its own.

async function askServer(request) {
  const response = await fetch("ask", { method: "POST", body: JSON.stringify(request) });
  if (!response.ok) return { error: "That failed. The terminal says why." };
  return response.json();
}

new Bench(document.getElementById("workbench"), askServer);
