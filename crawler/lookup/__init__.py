"""Looking a key up on one site: the steps of the hunt, and what makes a page the right one."""
