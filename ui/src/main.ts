import { mount } from "svelte";
import App from "./App.svelte";
import { connect } from "./store.svelte";
import "./style.css";

// Connected first, so that no news is missed and the first page shown is the right one.
void connect().then(() => mount(App, { target: document.body }));
