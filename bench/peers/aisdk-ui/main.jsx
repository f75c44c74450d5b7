import { mount } from "../lib/chat.jsx";

mount();
