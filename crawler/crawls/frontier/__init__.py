"""The queue of addresses that focused and deep-web crawls share."""
