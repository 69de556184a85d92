"""The fault drill: whatever breaks, every accepted response keeps its audio and gets exactly one first result."""
