package agent

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// maxImages is how many of the newest pictures a request carries, within maxImageBytes.
// A picture stays for its own turn and imageTurns more, since each request sends it again.
const (
	imageTurns    = 9
	maxImages     = 10
	maxImageBytes = 20 << 20
)

// unshownNote follows a message's text, before the paths of its pictures that a request goes without.
const unshownNote = "\n[Pictures that you are not shown now: "

// loadImages fills in the newest pictures, and names the others as not shown.
func (r *run) loadImages(messages []Message) {
	count, size, laterTurns := 0, 0, 0
	for i, message := range slices.Backward(messages) {
		messages[i].Images = nil
		var unshown []string
		for _, image := range message.Images {
			if image.Data = nil; r.turn.LoadImage != nil && laterTurns <= imageTurns && count < maxImages && size <= maxImageBytes {
				image.Data, _ = r.turn.LoadImage(image.Path) // most often its file is gone
			}
			if size += len(image.Data); len(image.Data) == 0 || size > maxImageBytes {
				unshown = append(unshown, strconv.Quote(image.Path))
				continue
			}
			// A picture may have been scaled into another format since it was stored.
			if mediaType := http.DetectContentType(image.Data); strings.HasPrefix(mediaType, "image/") {
				image.MediaType = mediaType
			}
			messages[i].Images = append(messages[i].Images, image)
			count++
		}
		if unshown != nil {
			messages[i].Text += unshownNote + strings.Join(unshown, ", ") + "]"
		}
		if message.Role == RoleUser && !message.Joined {
			laterTurns++
		}
	}
}
