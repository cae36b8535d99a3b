"""Files that hold more than their text: tables, JSON, subtitles, chats and the books of Project Gutenberg."""
