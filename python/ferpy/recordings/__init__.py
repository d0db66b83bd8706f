"""From one video's frames to findings: its participant, smooth scores, episodes and summaries."""
